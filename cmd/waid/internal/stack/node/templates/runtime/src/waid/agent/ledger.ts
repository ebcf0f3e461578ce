import { readFile } from "node:fs/promises";
import { z } from "zod";
import { type Caller, roles } from "./caller.js";

const word = z.string().trim().toLowerCase();

const ledger = z.object({
  tools: z.array(
    z.object({
      name: z.string().trim(),
      state: word.pipe(z.enum(["exposed", "denied"])),
      role: word.pipe(z.enum(roles)).default("editor"),
    }),
  ),
});

/** Whether the ledger exposes the token's tool to the caller's role. It throws if the ledger cannot be read. */
export async function mayCall(ledgerFile: string, caller: Caller): Promise<boolean> {
  const { tools } = ledger.parse(JSON.parse(new TextDecoder().decode(await readFile(ledgerFile))));
  const [entry, duplicate] = tools.filter(({ name }) => name === caller.tool);
  return !duplicate && entry?.state === "exposed" && roles.indexOf(caller.role) >= roles.indexOf(entry.role);
}
