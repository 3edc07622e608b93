import { PassThrough } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { eventually } from "../../test/support/eventually.ts";
import { StdioTransport } from "./stdio-transport.ts";

const ping = (id) => ({ jsonrpc: "2.0", id, method: "ping" });
const pong = (id) => ({ jsonrpc: "2.0", id, result: {} });
const line = (value) => `${JSON.stringify(value)}\n`;

async function open(...chunks) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const transport = new StdioTransport(input, output);
  const received = [];
  transport.onmessage = (message) => received.push(message);
  await transport.start();
  for (const chunk of chunks) input.write(chunk);
  await turn();
  const written = () =>
    String(output.read() ?? "")
      .split("\n")
      .filter(Boolean)
      .map((text) => JSON.parse(text));
  return { transport, input, received, written };
}

test("a batch among single messages keeps their order, and is answered once, when it is complete", async () => {
  const text = `${line(ping(1))} ${line([ping("é"), ping(3)])}\r\n${line(ping(4))}`;
  const { transport, received, written } = await open(
    ...[...Buffer.from(text)].map((byte) => Buffer.of(byte)),
  );
  expect(received).toEqual([1, "é", 3, 4].map(ping));
  for (const id of [3, 1, 4]) await transport.send(pong(id));
  expect(written()).toEqual([pong(1), pong(4)]);
  await transport.send(pong("é"));
  expect(written()).toEqual([[pong(3), pong("é")]]);
});

test("a batch does not wait for a request that was cancelled", async () => {
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
  const { transport, written } = await open(line([ping(1), ping(2)]) + line(cancel));
  await transport.send(pong(2));
  expect(written()).toEqual([[pong(2)]]);
});

test.each([
  ["1 to 20", "[]\n"],
  ["1 to 20", line(Array.from({ length: 21 }, (_, id) => ping(id)))],
  ["not JSON", "[{\n"],
  ["nested", `${"[".repeat(100_000)}${"]".repeat(100_000)}\n`],
  ["larger than 1 MiB", line([ping("x".repeat(2 ** 20))])],
])("a batch is refused with %s, and the next message is served", async (message, text) => {
  const { received, written } = await open(text, line(ping(1)));
  expect(written()).toMatchObject([{ id: null, error: { message: expect.stringContaining(message) } }]);
  expect(received).toEqual([ping(1)]);
});

test("it closes when its input ends", async () => {
  const { transport, input } = await open();
  transport.onclose = vi.fn();
  input.end();
  await eventually(() => expect(transport.onclose).toHaveBeenCalledOnce());
});
