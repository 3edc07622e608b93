import pLimit from "p-limit";

/** Maps items with at most `atOnce` calls running, and keeps their order. */
export function mapConcurrently<Item, Value>(
  items: Item[],
  atOnce: number,
  map: (item: Item, index: number) => Promise<Value>,
): Promise<Value[]> {
  const limit = pLimit(atOnce);
  return Promise.all(items.map((item, index) => limit(() => map(item, index))));
}
