import assert from "node:assert/strict";
import { test } from "node:test";
import { quote } from "../src/server/quotes.js";

test("a started kilogram counts in full", () => {
  assert.deepEqual(quote({ grams: 1001, overnight: false }), { cents: 700 });
});

test("overnight costs double", () => {
  assert.deepEqual(quote({ grams: 1000, overnight: true }), { cents: 1100 });
});
