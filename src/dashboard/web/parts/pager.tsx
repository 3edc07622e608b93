import { useState } from "preact/hooks";

interface Paging {
  cursor: string | undefined;
  /** The cursors that led to this page. */
  cursors: string[];
  go(cursors: string[]): void;
}

/** Starts at the first page again whenever `query` changes. */
export function usePaging(query: string): Paging {
  const [state, setState] = useState({ query, cursors: [] as string[] });
  const cursors = state.query === query ? state.cursors : [];
  return { cursor: cursors.at(-1), cursors, go: (others) => setState({ query, cursors: others }) };
}

export function Pager({ paging: { cursors, go }, next }: { paging: Paging; next: string | undefined }) {
  if (cursors.length === 0 && !next) return null;
  return (
    <nav class="buttons" aria-label="Pages">
      <button type="button" disabled={cursors.length === 0} onClick={() => go(cursors.slice(0, -1))}>
        Previous
      </button>
      <button type="button" disabled={!next} onClick={() => next && go([...cursors, next])}>
        Next
      </button>
    </nav>
  );
}
