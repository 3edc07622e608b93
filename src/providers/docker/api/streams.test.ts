import fc from "fast-check";
import { expect, test } from "vitest";
import { demultiplex } from "./streams.ts";

function frame(stream, bytes) {
  const header = Buffer.alloc(8);
  header.writeUInt8(stream);
  header.writeUInt32BE(bytes.length, 4);
  return Buffer.concat([header, bytes]);
}

test("text survives being split into frames at any byte", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.nat(40), (text, at) => {
      const bytes = Buffer.from(text);
      const body = Buffer.concat([frame(1, bytes.subarray(0, at)), frame(2, bytes.subarray(at))]);
      expect(demultiplex(body)).toBe(text);
    }),
  );
});

test("a frame that is cut short gives what it has", () => {
  expect(demultiplex(frame(1, Buffer.from("hello")).subarray(0, 11))).toBe("hel");
});
