import express from "express";
import { createHandler } from "../waid/agent/handler.js";
import { api } from "./api.js";

const { HOST = "127.0.0.1", PORT = "3000" } = process.env;

express()
  .use(createHandler(), api, express.static("dist/web"))
  .listen(Number(PORT), HOST, (error) => {
    if (error) throw error;
    console.log(`Listening on http://${HOST}:${PORT}`);
  });
