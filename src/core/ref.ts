export interface Ref {
  connection: string;
  kind: string;
  id: string;
}

export function formatRef({ connection, kind, id }: Ref): string {
  return `${connection}/${kind}/${id}`;
}

/** The id is everything after the kind, because an id may include its parent's. */
export function parseRef(text: string): Ref | undefined {
  const [, connection, kind, id] = /^([a-z0-9][a-z0-9_-]*)\/([a-z_]+)\/(.+)$/s.exec(text) ?? [];
  return connection && kind && id ? { connection, kind, id } : undefined;
}
