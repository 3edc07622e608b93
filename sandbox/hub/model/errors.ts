/** The Hub's translation key, which reaches the client in place of a sentence. */
export function coded(code: string, params?: Record<string, string>): Error {
  return new Error(params ? `${code} ${JSON.stringify(params)}` : code);
}

export function appNotFound(urn: string): Error {
  return new Error(`App ${urn} not found. Look it up among the installed apps or in a store.`);
}

export function resourceNotFound(what: string): Error {
  return new Error(`Resource not found: ${what}`);
}

/** Any 401 or 403 without a code reads like this, although the key was accepted. */
export function forbidden(reason: string): Error {
  return new Error(`Authentication failed: ${reason}`);
}

export function invalidBody(): Error {
  return coded("SYSTEM_ERROR_INVALID_BODY");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
