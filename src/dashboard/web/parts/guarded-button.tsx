import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A press that begins sooner than this after a button has appeared or moved was meant for something else. */
const GUARD_MS = 500;
const POLL_MS = 100;

/** The mouse button or key that is down. A screen reader clicks without one. */
let press: MouseEvent | KeyboardEvent | undefined;

for (const type of ["mousedown", "keydown"] as const)
  addEventListener(type, (event) => (press = event), true);
for (const type of ["mouseup", "keyup"]) addEventListener(type, release, true);

/** The click comes after the release, and still needs its press. */
function release(): void {
  const released = press;
  setTimeout(() => {
    if (press === released) press = undefined;
  });
}

/** A held key and the second half of a double click continue an earlier press, however late they come. */
function isRepeat(event: MouseEvent | KeyboardEvent): boolean {
  return event instanceof KeyboardEvent ? event.repeat : event.detail > 1;
}

/** Changes when the layout moves the element or a dialog uncovers it, but not when the person scrolls. */
function positionOf(element: HTMLElement): string {
  const offsets = [document.querySelectorAll("dialog[open]").length];
  for (let box: Element | null = element; box instanceof HTMLElement; box = box.offsetParent)
    offsets.push(box.offsetLeft, box.offsetTop);
  return offsets.join();
}

interface Props {
  type?: "button" | "submit";
  class?: string;
  disabled?: boolean;
  "aria-busy"?: boolean;
  "aria-label"?: string;
  onClick?(): void;
  children: ComponentChildren;
}

/**
 * A button for a decision, which ignores any press that began before a person could have seen it. Enter in a form's
 * field clicks the submit button, so it is guarded too. Give the button a new `key` when the decision changes.
 */
export function GuardedButton({ type = "button", onClick, ...attributes }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const seen = useRef({ position: "", since: 0 });
  const [isReady, setReady] = useState(false);

  function isReadyAt(time: number): boolean {
    const position = button.current ? positionOf(button.current) : "";
    if (position !== seen.current.position) seen.current = { position, since: performance.now() };
    return time - seen.current.since >= GUARD_MS;
  }

  useLayoutEffect(() => {
    const poll = () => setReady(isReadyAt(performance.now()));
    poll();
    const timer = setInterval(poll, POLL_MS);
    return () => clearInterval(timer);
  }, []);

  function guard(click: MouseEvent): void {
    const start = press ?? click;
    if (isReadyAt(start.timeStamp) && !isRepeat(start)) onClick?.();
    else click.preventDefault();
  }

  return <button {...attributes} ref={button} type={type} aria-disabled={!isReady} onClick={guard} />;
}
