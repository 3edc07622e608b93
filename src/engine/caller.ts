export interface Caller {
  /** Whose changes these are. */
  id: string;
  /** Someone answering a prompt, who is bound only by a capability set on the connection itself. */
  person: boolean;
}

/** stdio and the CLI are one caller, so the shell can follow and undo what an agent did on this machine. */
export const LOCAL_AGENT: Caller = { id: "local", person: false };
export const LOCAL_PERSON: Caller = { id: "local", person: true };
