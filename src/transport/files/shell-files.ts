import { posix } from "node:path";
import { Problem, ProviderProblem } from "../../core/problem.ts";
import type { ScriptResult, Shell } from "../shell.ts";
import { type HostFiles, MAX_FILE_BYTES } from "./types.ts";

/** Exit statuses of the scripts, apart from those that `sh` and its commands use. */
const MISSING = 70;
const NOT_A_FILE = 71;
const UNCHANGED = 72;

/** A path in a folder that the user may not enter only seems to be missing. */
const EXIT_IF_MISSING = `
if [ ! -e "$1" ]; then
  folder=$1
  until [ -e "$folder" ]; do folder=$(dirname -- "$folder"); done
  if [ -d "$folder" ] && [ ! -x "$folder" ]; then echo "$folder: Permission denied" >&2; exit 1; fi
  exit ${MISSING}
fi`;

const READ = `${EXIT_IF_MISSING}
[ -f "$1" ] || exit ${NOT_A_FILE}
head -c ${MAX_FILE_BYTES + 1} < "$1"`;

const LIST = `${EXIT_IF_MISSING}
[ -d "$1" ] || exit ${MISSING}
cd -- "$1" && ls > /dev/null || exit 1
for name in * .[!.]* ..?*; do
  if [ -d "$name" ]; then printf '%s/\\0' "$name"; elif [ -e "$name" ] || [ -L "$name" ]; then printf '%s\\0' "$name"; fi
done`;

const IS_WRITABLE = `${EXIT_IF_MISSING}
[ -f "$1" ] && [ -w "$1" ]`;

/**
 * Takes the path, the content's length and the staging folder. The steps are those of `localFiles`: where possible a
 * copy stands in for the file while its inode is overwritten, and each step leaves a whole text. The file grows by
 * newlines, so that a full disk shows before any old byte is lost, gets the content in one write, and is cut to size.
 */
const REPLACE = `
trap '' HUP PIPE
refuse() { echo "$1" >&2; exit ${UNCHANGED}; }
newlines() { head -c "$1" /dev/zero | tr '\\0' '\\n'; }
cut_to() { dd if=/dev/null of="$target" bs=1 seek="$1" conv=fsync 2> /dev/null; }

size=$2
file=$(readlink -f -- "$1") && [ -f "$file" ] || refuse "there is no such file"
staged=$(mktemp -p /dev/shm 2> /dev/null || mktemp) || refuse "no temporary file could be made"
copy=$3/.stackhand-\${staged##*.}.new link=$3/.stackhand-\${staged##*.}.old target=$file
trap 'rm -f -- "$staged" "$copy"; [ "$target" = "$file" ] || mv -f -- "$link" "$file" || exit 1' EXIT
cat > "$staged" && [ $(wc -c < "$staged") -eq "$size" ] || refuse "the content did not arrive whole"
old=$(($(wc -c < "$file"))) && true >> "$file" || refuse "it is not writable"

if { ln -- "$file" "$link" && cp -p -- "$file" "$copy" && cat "$staged" > "$copy" &&
  chown "$(stat -c %u:%g -- "$file")" "$copy" && mv -f -- "$copy" "$file"; } 2> /dev/null
then target=$link
else rm -f -- "$link" "$copy" 2> /dev/null
fi

if [ "$old" -lt "$size" ]
then newlines $((size - old)) >> "$target" || { cut_to "$old"; refuse "the disk is full"; }
else newlines $((old - size)) >> "$staged" || refuse "the disk is full"
fi
dd if="$staged" of="$target" bs=$((old + size + 1)) conv=notrunc && cut_to "$size"`;

/** The files that a shell reaches. It needs only the commands that both BusyBox and GNU coreutils have. */
export function shellFiles(shell: Shell, place: string): HostFiles {
  const look = (text: string, path: string) => shell({ text, args: [path], mutates: false });
  const failure = (verb: string, path: string, { status, stderr }: ScriptResult) =>
    new ProviderProblem(
      /Permission denied|Read-only file system/.test(stderr) ? "permission_denied" : "upstream_error",
      `Stackhand could not ${verb} ${path} ${place}: ${stderr.trim().replace(/\s+/g, " ").slice(-300) || `status ${status}`}.`,
      { impact: verb === "write" && status !== UNCHANGED ? "finished" : "none" },
    );

  return {
    place,

    async read(path) {
      const result = await look(READ, path);
      if (result.status === MISSING) return undefined;
      if (result.status === NOT_A_FILE) throw notAFile(path, place);
      if (result.status !== 0) throw failure("read", path, result);
      if (result.stdout.length > MAX_FILE_BYTES) throw fileTooLarge(path, place);
      return result.stdout;
    },

    async list(folder) {
      const result = await look(LIST, folder);
      if (result.status === MISSING) return [];
      if (result.status !== 0) throw failure("list", folder, result);
      return result.stdout.toString().split("\0").slice(0, -1);
    },

    async whyReadOnly(path) {
      const { status } = await look(IS_WRITABLE, path);
      if (status === 0) return undefined;
      if (status === MISSING) return `There is no file ${path} ${place}.`;
      return `Stackhand may not write ${path} ${place}. Give the user that it signs in as write access to the file.`;
    },

    async replace(path, input, stagingFolder = posix.dirname(path)) {
      if (input.length > MAX_FILE_BYTES) throw fileTooLarge(`The new content of ${path}`, place);
      const args = [path, String(input.length), stagingFolder];
      const result = await shell({ text: REPLACE, args, input, mutates: true });
      if (result.status !== 0) throw failure("write", path, result);
    },
  };
}

export function notAFile(path: string, place: string): Problem {
  return new Problem("invalid_arguments", `${path} ${place} is not a file.`);
}

export function fileTooLarge(path: string, place: string): Problem {
  return new Problem("unsupported", `${path} ${place} is larger than 1 MiB, which is the limit.`);
}
