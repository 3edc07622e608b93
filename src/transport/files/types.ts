/** The largest file that is read or written. */
export const MAX_FILE_BYTES = 1024 * 1024;

/** The files of this machine, of another one, or of a container. Paths are absolute, and symbolic links are followed. */
export interface HostFiles {
  /** Completes "the file …" in messages, such as `on this machine` or `in the container caddy of "box"`. */
  place: string;
  /** Undefined if there is no such file. Throws for a folder, or a file above `MAX_FILE_BYTES`. */
  read(path: string): Promise<Buffer | undefined>;
  /** The names in a folder, with a final slash for subfolders. Empty if there is no such folder. */
  list(folder: string): Promise<string[]>;
  /** Says why `replace` would fail, and how to fix that. Only reads. */
  whyReadOnly(path: string): Promise<string | undefined>;
  /**
   * Replaces the content of an existing file. A reader sees the old or the new content, whole. The owner and mode stay,
   * and so does the inode, because a container that mounts the file would otherwise keep the old content.
   * Temporary files may be put in `stagingFolder`, which by default is the file's own.
   */
  replace(path: string, content: Buffer, stagingFolder?: string): Promise<void>;
}
