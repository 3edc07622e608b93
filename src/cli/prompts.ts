import * as clack from "@clack/prompts";
import { Problem } from "../core/problem.ts";
import { printable } from "./terminal.ts";

// Questions go to standard error, so that standard output holds the result alone.
const output = process.stderr;

interface TextQuestion {
  secret?: boolean;
  /** Shown in the empty field. The caller uses it if the answer is empty. */
  placeholder?: string;
  /** Returns an error message for an invalid answer. */
  check?(answer: string): string | undefined;
}

export async function askText(
  question: string,
  { secret, placeholder, check }: TextQuestion = {},
): Promise<string> {
  const validate = (answer = "") => {
    const found = check?.(answer.trim());
    return found && printable(found);
  };
  const options = { message: printable(question), validate, output };
  const answer = secret
    ? await clack.password(options)
    : await clack.text({ ...options, placeholder: placeholder && printable(placeholder) });
  return (unwrapAnswer(answer) ?? "").trim();
}

/** `placeholder` is the answer if none is typed. */
export async function askWithDefault(
  question: string,
  placeholder: string | undefined,
  check: (answer: string) => string | undefined,
): Promise<string> {
  const orDefault = (answer: string) => answer || (placeholder ?? "");
  return orDefault(await askText(question, { placeholder, check: (answer) => check(orDefault(answer)) }));
}

export async function askYesNo(question: string, initialValue = false): Promise<boolean> {
  return unwrapAnswer(await clack.confirm({ message: printable(question), initialValue, output }));
}

/** `choices` maps each value to its label. */
export async function askChoice<Value extends string>(
  question: string,
  choices: [value: Value, label: string][],
  initial?: Value,
): Promise<Value> {
  const options = choices.map(([, label], index) => ({ value: index, label: printable(label) }));
  const initialValue = Math.max(
    0,
    choices.findIndex(([value]) => value === initial),
  );
  const chosen =
    choices[
      unwrapAnswer(await clack.select({ message: printable(question), options, initialValue, output }))
    ];
  if (!chosen) throw cancelledError();
  return chosen[0];
}

export function cancelledError(): Problem {
  return new Problem("interrupted", "Cancelled. Nothing has changed.");
}

function unwrapAnswer<Answer>(answer: Answer | typeof clack.CANCEL_SYMBOL): Answer {
  if (clack.isCancel(answer)) throw cancelledError();
  return answer;
}
