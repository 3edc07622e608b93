/** The last in line for each key. */
const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all that this process queued under the same key has ended, well or not. */
export async function inTurn<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
  const turn = (queues.get(key) ?? Promise.resolve()).then(work, work);
  queues.set(key, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(key) === turn) queues.delete(key);
  }
}
