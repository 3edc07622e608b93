/** Whether text that should be a name or a path looks like a pasted token instead. */
function looksLikeToken(text: string): boolean {
  const longRuns = text.match(/[A-Za-z0-9]{20,}/g) ?? [];
  return /^\d+\||^Bearer /.test(text) || longRuns.some((run) => /\d/.test(run) || run.length >= 40);
}

export function isVariableName(text: string): boolean {
  return /^[A-Za-z_]\w*$/.test(text) && !looksLikeToken(text);
}

export function isPath(text: string): boolean {
  return /^(?:[/\\~.]|[A-Za-z]:)/.test(text) || !looksLikeToken(text);
}

/** Whether a key's name, such as `token` or `apiKey`, suggests that its value is a credential. */
export function isCredentialKey(key: string): boolean {
  return /(?:token|password|secret|api[_-]?key|authorization|credentials?)$/i.test(key);
}

/** Quotes a key or name for a message, or hides it if it could be a pasted token. */
export function quoteName(name: string): string {
  const harmless = /^[\p{L}\d_$ ./-]{0,40}$/u.test(name) && !looksLikeToken(name);
  return harmless ? `"${name}"` : "(not shown)";
}
