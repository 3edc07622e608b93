import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../core/problem.ts";
import { appEvents } from "./api.ts";

export interface Loading<Value> {
  value?: Value;
  error?: string;
  busy: boolean;
  reload(): void;
}

export function useEvent(target: EventTarget, type: string, listener: () => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  // An ordinary effect waits for the paint, and would miss an event before that.
  useLayoutEffect(() => {
    const tell = () => latest.current();
    target.addEventListener(type, tell);
    return () => target.removeEventListener(type, tell);
  }, [target, type]);
}

/**
 * Reloads when `key` changes, after any change, and every `everyMs` while the tab is visible. The previous value for
 * the same key stays on the page meanwhile.
 */
export function useLoad<Value>(key: string, load: () => Promise<Value>, everyMs?: number): Loading<Value> {
  const [round, setRound] = useState(0);
  const [got, setGot] = useState<{ key: string; round: number; value?: Value; error?: string }>();
  const reload = () => setRound((last) => last + 1);
  const busy = got?.key !== key || got.round !== round;
  useEvent(appEvents, "changed", reload);

  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setGot({ key, round, value }),
      (error: unknown) =>
        wanted && setGot((last) => ({ ...(last?.key === key && last), key, round, error: messageOf(error) })),
    );
    return () => {
      wanted = false;
    };
  }, [key, round]);

  useEffect(() => {
    if (!everyMs || busy) return;
    const timer = setInterval(() => document.hidden || reload(), everyMs);
    return () => clearInterval(timer);
  }, [everyMs, busy]);

  return { ...(got?.key === key && got), busy, reload };
}

/** Tracks the busy and error state of an action that a button starts. */
export function useTask() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  async function start(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  }
  return { ...state, start };
}

/** Debounces a value, for search-as-you-type. */
export function useDebounced<Value>(value: Value, ms = 250): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
