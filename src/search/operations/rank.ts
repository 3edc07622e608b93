import { distance } from "fastest-levenshtein";
import * as z from "zod";
import type { OperationInfo } from "../../provider-api/operation.ts";
import { searchTerm, termsOf, wordsOf } from "../words.ts";
import { intentOf, type QueryIntent, VERB_WORDS } from "./intent.ts";
import { SYNONYMS } from "./synonyms.ts";

/** A term's weight, by the field that contains it or by how it matched. */
const WEIGHT = {
  id: 1,
  summary: 0.7,
  keywords: 0.7,
  argument: 0.4,
  synonym: 0.8,
  verb: 0.4,
  secondMatch: 0.25,
};
/** For scale: a word that is in the id of one operation in twenty scores about 3. */
const POINTS = {
  verbs: 3.5,
  possibleVerbs: 2,
  provider: 2,
  unaskedProvider: -1,
  unaskedSubject: -1,
  wrongNumber: -1,
};
/** A plain "server" or "app" rarely means one of these providers'. An operator who does mean that says so. */
const SPECIALISED_PROVIDERS = ["robot", "hub"];
const MAX_WORDS = 32;

/** An operation's entry in the search index. */
interface Entry {
  /** The operation's provider, and those that a workflow spans. */
  providers: string[];
  verb: string;
  /** The terms of the id after the verb. */
  subject: string[];
  weights: Map<string, number>;
  words: string[];
}

/** The weighted terms that one query word can match. */
type Meanings = Map<string, number>;

interface Query {
  words: string[];
  intent: QueryIntent;
  asked: { meanings: Meanings; rarity: number }[];
  plural: boolean;
}

const entries = new WeakMap<OperationInfo, Entry>();

/** The operations that fit a query, best first. */
export function searchOperations<Operation extends OperationInfo>(
  operations: Operation[],
  text: string,
): Operation[] {
  const distinct = [...new Map(operations.map((operation) => [operation.id, operation])).values()];
  const catalog = distinct.map(entryOf);
  const query = queryOf(text, catalog);
  const ranked = distinct
    .map((operation) => ({
      operation,
      entry: entryOf(operation),
      points: pointsForWords(entryOf(operation), query),
    }))
    .filter(({ points }) => points > 0)
    .map(({ operation, entry, points }) => ({ operation, points: points + pointsForId(entry, query) }))
    .sort((a, b) => b.points - a.points || a.operation.id.length - b.operation.id.length)
    .map(({ operation }) => operation);
  return [
    ...new Set(ranked.flatMap((operation) => [...workflowsAround(operation, distinct, query), operation])),
  ];
}

/** A workflow goes ahead of its main step, unless the query picks one of the providers that the workflow can use. */
function workflowsAround<Operation extends OperationInfo>(
  step: Operation,
  all: Operation[],
  { words }: Query,
) {
  const named = entryOf(step).providers.filter((provider) => words.includes(provider));
  return all.filter(
    ({ mainSteps, needs = [] }) =>
      mainSteps?.some((id) => id === step.id) && named.every((provider) => needs.includes(provider)),
  );
}

function queryOf(text: string, catalog: Entry[]): Query {
  const words = wordsOf(withoutValues(text))
    .slice(0, MAX_WORDS)
    .flatMap((word) => corrected(word, catalog));
  const intent = intentOf(words);
  const asked = meaningsOf(words, intent).map((meanings) => {
    const frequency = catalog.reduce((sum, entry) => sum + fitOf(entry, meanings), 0);
    return { meanings, rarity: Math.log(1 + catalog.length / (1 + frequency)) };
  });
  return { words, intent, asked, plural: words.some((word) => /^(all|which)$|\w\w[^su]s$/.test(word)) };
}

/** Replaces literal values with their type, such as an IP address with "address". */
function withoutValues(text: string): string {
  // Docker Hub is neither of the two providers in its name.
  const words = text
    .replace(/\bdocker hub\b/gi, "registry")
    .split(/\s+/, MAX_WORDS)
    .map((word) => {
      if (/^[A-Z][A-Z\d]*_[A-Z\d_]+\b/.test(word)) return "variable";
      if (/^c(x|px|ax|cx)\d\d\b/i.test(word)) return "type";
      if (/^[\d.]{7,15}\/\d+$/.test(word)) return "range";
      if (/^\d+(\.\d+){3}\b/.test(word)) return "address";
      return /^[\w*.-]{1,253}\.(com|org|net|io|dev|de)\b/.test(word) ? "domain" : word;
    });
  return words.join(" ");
}

function pointsForWords(entry: Entry, { asked }: Query): number {
  return asked.reduce((sum, { meanings, rarity }) => sum + fitOf(entry, meanings) * rarity, 0);
}

/** Ranks similar operations by their verb, and penalises subject terms that the query lacks. */
function pointsForId({ providers, verb, subject }: Entry, { words, intent, asked, plural }: Query): number {
  const isAsked = (term: string) => asked.some(({ meanings }) => meanings.has(term));
  const isSpecialised = (provider: string) => SPECIALISED_PROVIDERS.includes(provider);
  let points = subject.filter((term) => !isAsked(term)).length * POINTS.unaskedSubject;
  if (intent.verbs.includes(verb) || intent.words.join(" ") === verb) points += POINTS.verbs;
  else if (intent.possibleVerbs.includes(verb)) points += POINTS.possibleVerbs;
  if (providers.some((provider) => words.includes(provider))) points += POINTS.provider;
  else if (providers.some(isSpecialised) && !providers.some(isAsked)) points += POINTS.unaskedProvider;
  if (verb === (plural ? "get" : "list")) points += POINTS.wrongNumber;
  return points;
}

function entryOf(operation: OperationInfo): Entry {
  const known = entries.get(operation);
  if (known) return known;
  const { id, summary, keywords = "", args, needs = [] } = operation;
  const argumentNames = args instanceof z.ZodObject ? Object.keys(args.shape) : [];
  // A bridged tool's id has its connection in the middle.
  const [provider = "", ...rest] = id.split(".");
  const bridged = provider === "mcp" ? wordsOf(rest.shift() ?? "") : [];
  // In a query, "stack" means a compose stack, and not the prefix of the workflows.
  const owners = provider === "stack" ? [] : [provider, ...bridged];
  const [verb = "", ...subject] = wordsOf(rest.join(" "));
  const weighted = (text: string, weight: number) => termsOf(text).map((term) => [term, weight] as const);
  const entry = {
    providers: [...owners, ...needs],
    verb,
    subject: termsOf(subject.join(" ")),
    weights: new Map([
      ...weighted(argumentNames.join(" "), WEIGHT.argument),
      ...weighted(keywords, WEIGHT.keywords),
      ...weighted(summary, WEIGHT.summary),
      ...weighted([...owners, ...rest].join(" "), WEIGHT.id),
    ]),
    words: wordsOf(`${id} ${summary} ${keywords}`),
  };
  entries.set(operation, entry);
  return entry;
}

/** Corrects an unknown word: fixes a typo, or splits it into two known words. */
function corrected(word: string, catalog: Entry[]): string | string[] {
  const term = searchTerm(word);
  if (!term || word.length < 5 || VERB_WORDS.includes(word) || SYNONYMS.has(term)) return word;
  if (catalog.some(({ weights }) => weights.has(term))) return word;

  const known = [...new Set([...VERB_WORDS, ...catalog.flatMap(({ words }) => words)])];
  const alike = known.filter((each) => each[0] === word[0] && Math.abs(each.length - word.length) <= 2);
  const letters = (text: string) => [...text].sort().join("");
  const oneOff = alike.find((each) => distance(each, word) === 1);
  const twoOff = alike.filter((each) => distance(each, word) === 2);
  const typoFix = oneOff ?? twoOff.find((each) => word.length > 8 || letters(each) === letters(word));
  const head = known.find(
    (each) => each.length > 2 && word.startsWith(each) && known.includes(word.slice(each.length)),
  );
  return typoFix ?? (head ? [head, word.slice(head.length)] : word);
}

function meaningsOf(words: string[], intent: QueryIntent): Meanings[] {
  const said = words.flatMap((word) => {
    const term = searchTerm(word);
    return term ? { term, weight: intent.words.includes(word) || isParticiple(word) ? WEIGHT.verb : 1 } : [];
  });
  return said.map(({ term, weight }, index) => {
    const phrases = [term, `${term} ${said[index + 1]?.term}`, `${said[index - 1]?.term} ${term}`];
    const synonyms = phrases.flatMap((phrase) => SYNONYMS.get(phrase) ?? []);
    return new Map([...synonyms.map((each) => [each, weight * WEIGHT.synonym] as const), [term, weight]]);
  });
}

/** "Disabled" describes a state, and does not ask for the operation that disables. */
function isParticiple(word: string): boolean {
  return word.endsWith("ed") && VERB_WORDS.some((verb) => searchTerm(verb) === searchTerm(word));
}

function fitOf({ weights }: Entry, meanings: Meanings): number {
  let best = 0;
  let second = 0;
  for (const [term, weight] of meanings) {
    const fit = weight * (weights.get(term) ?? 0);
    second = Math.max(second, Math.min(best, fit));
    best = Math.max(best, fit);
  }
  return best + second * WEIGHT.secondMatch;
}
