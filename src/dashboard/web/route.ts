import { useState } from "preact/hooks";
import { useEvent } from "./hooks.ts";

export function hrefOf(...segments: string[]): string {
  return `#/${segments.map(encodeURIComponent).join("/")}`;
}

function currentSegments(): string[] {
  try {
    return location.hash.startsWith("#/") ? location.hash.slice(2).split("/").map(decodeURIComponent) : [];
  } catch {
    return ["malformed"];
  }
}

export function useRoute(): string[] {
  const [segments, setSegments] = useState(currentSegments);
  useEvent(window, "hashchange", () => setSegments(currentSegments()));
  return segments;
}
