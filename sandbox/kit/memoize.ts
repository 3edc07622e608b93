const MAX_ENTRIES = 500;

/** Keeps the results of a pure function of a text. Callers share a result, so they must not change it. */
export function memoize<Value>(compute: (text: string) => Value): (text: string) => Value {
  const results = new Map<string, Value>();
  return (text) => {
    const value = results.get(text) ?? compute(text);
    if (results.size >= MAX_ENTRIES) results.clear();
    results.set(text, value);
    return value;
  };
}
