/** Returns what is wrong with a value, if anything. */
export type Check = (value: string) => string | undefined;

export function oneOf(...allowed: string[]): Check {
  return (value) => (allowed.includes(value) ? undefined : "is invalid");
}

export function matching(pattern: RegExp): Check {
  return (value) => (pattern.test(value) ? undefined : "format is invalid");
}

export function between(least: number, most = Number.MAX_SAFE_INTEGER): Check {
  return (value) => {
    if (Number(value) < least) return `must be at least ${least}`;
    return Number(value) > most ? `must not be greater than ${most}` : undefined;
  };
}

export function atMost(length: number): Check {
  return (value) => (value.length > length ? `must not be greater than ${length} characters` : undefined);
}

export const httpUrl: Check = (value) =>
  /^https?:\/\//.test(value) && URL.canParse(value) ? undefined : "must be a valid URL";

const CRON_FIELD = /^(\*|\?|L|\d+[LW]?|[a-z]{3})([-,/#](\*|\d+|[a-z]{3}))*$/i;

export const frequency: Check = (value) => {
  const fields = value.split(/\s+/);
  const isCron = fields.length === 5 && fields.every((field) => CRON_FIELD.test(field));
  const isWord = /^(every_minute|@?(hourly|daily|weekly|monthly|yearly))$/.test(value);
  return isCron || isWord ? undefined : "is not a valid cron expression";
};

export const ENV_CHECKS = { key: matching(/^[A-Za-z_][A-Za-z0-9_.]*$/), comment: atMost(256) };
