import { z } from "zod";

export const parcel = z.object({
  grams: z.number().int().min(1).max(30_000).describe("The parcel's weight."),
  overnight: z.boolean().default(false).describe("Whether it must arrive by tomorrow."),
});

export function quote({ grams, overnight }: z.output<typeof parcel>) {
  const cents = 400 + 150 * Math.ceil(grams / 1000);
  return { cents: overnight ? 2 * cents : cents };
}
