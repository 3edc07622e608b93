import { Problem } from "../../../../core/problem.ts";
import { MASK } from "../../../../redact/mask.ts";
import { type Position, problemAt } from "../syntax/types.ts";

/**
 * Caddy's errors quote tokens and the values of variables, with or without quotes, and a secret that is not in the
 * running config is unknown to the redactor. So only the words that Caddy's own messages consist of are kept.
 */
const CADDY_WORDS = new Set(
  `a address addresses after algorithm all allowed already also ambiguous an and another any appear appears are argument
  arguments as at automation bad be because before block blocks brace braces but by can cannot certificate character
  check closing code comma configuration configure conflict conflicting contain convention could count curly declared
  default define defined definition did different directive directives do does duplicate duration empty end ending eof
  error expected expecting extra failed file first for forget found from get getting global globally had handler has
  have here host hostname http https if in inside instead integer invalid is issuer it its key keys line listening
  match matcher matchers matching may mean missing module more multiplex must name named natively new next no not now
  number of on once one only opening option options or order ordered out parse parsing path paths placing policy port
  previous protocol proxy put query range recognized registered request required route same scheme schemes second
  separate server site so space specified subdirective support supported syntax than that the this to token tokens
  too transport try type unable unexpected unknown unrecognized unsupported upstream upstreams url urls use used using
  valid value violate want was which with within without wrong you caddyfile components
  abort acme_server admin basic_auth basicauth bind dns encode file_server forward_auth handle handle_errors
  handle_path header header_down header_up import invoke log map php_fastcgi redir request_body respond reverse_proxy
  rewrite root templates tls try_files uri vars`.split(/\s+/),
);

const MAX_LENGTH = 1000;

/** Turns an error of `/adapt` into one that names the real file and line, and quotes nothing from the file. */
export function explainAdaptError(error: string, path: string, origins: Position[]): Problem {
  const text = error.slice(0, MAX_LENGTH);
  const line = [...text.matchAll(/Caddyfile:(\d+)/g)].at(-1)?.[1];
  const cause = text
    .replace(/^adapting config using caddyfile( adapter)?: /, "")
    .replace(/(,? at )?Caddyfile:\d+( - Error during parsing)?:? ?/g, "")
    .replace(/\S+/g, (word) => {
      const bare = /^['"(]?(\w+|[{},])['")]?[:;,.?]?$/.exec(word)?.[1]?.toLowerCase() ?? "";
      return CADDY_WORDS.has(bare) || /^[{},]$/.test(bare) ? word : MASK;
    })
    .replace(/\s+/g, " ")
    .replace(/\*{3}( \*{3})+/g, MASK)
    .trim();
  const message = `Caddy cannot adapt the Caddyfile (${cause}). \`caddy adapt\` shows the whole error.`;
  const origin = origins[Number(line) - 1];
  return origin ? problemAt(origin, message) : new Problem("unsupported", `${path}: ${message}`);
}
