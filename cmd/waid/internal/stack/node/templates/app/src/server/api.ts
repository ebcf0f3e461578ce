import express from "express";
import { z } from "zod";
import { parcel, quote } from "./quotes.js";

export const api = express();

api.post("/api/quotes", express.json(), (request, response) => {
  const { data, error } = parcel.safeParse(request.body);
  if (error) response.status(400).json({ error: z.prettifyError(error) });
  else response.json(quote(data));
});
