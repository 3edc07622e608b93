const HEADER_BYTES = 8;

/** A piece of a container's output. */
export interface Frame {
  stream: "stdout" | "stderr";
  bytes: Buffer;
}

/**
 * Splits the output of a container or a command that has no TTY. Each frame starts with the stream's number, three zero
 * bytes and its length. A last frame that is cut short is returned as far as it goes.
 */
export function splitFrames(body: Buffer): Frame[] {
  const frames: Frame[] = [];
  for (let at = 0; at + HEADER_BYTES <= body.length; ) {
    const start = at + HEADER_BYTES;
    const end = start + body.readUInt32BE(at + 4);
    frames.push({ stream: body[at] === 1 ? "stdout" : "stderr", bytes: body.subarray(start, end) });
    at = end;
  }
  return frames;
}

/** Joins stdout and stderr in the order in which the engine sent them. */
export function demultiplex(body: Buffer): string {
  return Buffer.concat(splitFrames(body).map(({ bytes }) => bytes)).toString();
}
