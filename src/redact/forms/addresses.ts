import { secretsOf, where } from "./search.ts";
import { isMixedRandom, isRandom, isValue } from "./values.ts";

/** Any word can be a password, even `password`, so only references and placeholders are excluded. */
const isPassword = (text: string) => /^[a-z/]/i.test(text) || isValue(text);

const withUser = where(
  /@/,
  // Up to the last `@` before the host. A port and a path, as in `host:8443/@user`, are not a password.
  secretsOf(
    /:\/\/[^\s/:"'[\uFFFD]{0,200}:(?!\d{1,5}[/?#,])(?<secret>[^\s/"]{1,500}(?=@)|[^\s"@]{1,200}(?=@[\w[]))/g,
    (text) => isPassword(text) && !text.includes("://"),
  ),
  // A token in place of the user name.
  secretsOf(/:\/\/(?<secret>[^\s/:@"'\uFFFD]{16,500})(?=@|:(?:x-oauth-basic|x|api_token)?@)/g, isValue),
  // Go's MySQL driver, Oracle's clients, and addresses without a scheme.
  secretsOf(/(?<![\w.:/-])[\w.-]{1,64}:(?!\/\/)(?<secret>[^\s"']{1,200})(?=@(?:tcp6?|unix)\()/g, isPassword),
  secretsOf(
    /(?:oracle:(?:thin|oci):|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w{1,64}\/(?<secret>[^\s"']{1,200})(?=@)/g,
    isValue,
  ),
  secretsOf(
    /(?<![^\s="'])(?!mailto:|sips?:|npm:)[\w.-]{1,64}:(?<secret>[^\s"'/:=]{6,200})(?=@[\w.-]{1,200}(?::\d{2,5}\b|\/\w))/g,
    (text) => isValue(text) && /\d/.test(text) && /[A-Za-z]{2}/.test(text),
  ),
);

/** Whoever knows a webhook's address can post to it. */
const webhooks = where(
  /hook|\/bot\d/,
  secretsOf(/hooks\.slack\.com\/(?:services|workflows|triggers)\/(?<secret>[\w/-]+)/g),
  secretsOf(/discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks\/(?<secret>[\w/-]+)/g),
  secretsOf(/\.webhook\.office\.com\/\w{1,20}\/(?<secret>[\w@/-]+)/g),
  secretsOf(/\/bot(?<secret>\d{1,20}:[\w-]+)/g),
  secretsOf(/hook[\w.:-]{0,100}\/(?:[\w-]{1,60}\/){0,4}(?<secret>[\w-]{20,})(?![\w/.-])/g, (text) =>
    isMixedRandom(text, 20),
  ),
);

/** Links with a login, reset or invitation token. */
const links = where(
  /code=|ticket=|reset|invit|verif|confirm|activat|magic|recover|token|login|signin|\/push\//i,
  secretsOf(
    /[?&](?:(?:auth|authorization|invite|reset|login|device|oob)_?)?(?:code|ticket)=(?<secret>[\w.%~/-]{16,})/gi,
    isRandom,
  ),
  secretsOf(
    /\/(?:[a-z]{1,12}[_-])?(?:reset|invit|verif|confirm|activat|magic|recover|login|signin)[a-z_-]{0,16}\/(?:\w{1,12}\/)?(?<secret>[\w-]{20,})/g,
    isRandom,
  ),
  secretsOf(/\/(?:token|push)\/(?<secret>[\w-]{20,})/g, (text) => isMixedRandom(text, 20)),
);

/** A URL encoded in another URL's query. */
const encoded = secretsOf(/%3A%2F%2F[\w.-]{0,100}%3A(?<secret>(?:(?!%2F%2F)[\w.%!~*-]){1,200})(?=%40)/gi);

/** A line of `.pgpass`. */
const passwordFile = where(
  /:(?:[56]\d{3}|\*):/,
  secretsOf(
    /(?<![^\s"'])[\w.*-]{1,200}:(?:[56]43\d|\*):[A-Za-z_*][\w-]{0,62}:[A-Za-z_*][\w.-]{0,62}:(?<secret>[^\s"']{3,200})/g,
    isValue,
  ),
);

export const inAddresses = where(/[:/%?]/, withUser, webhooks, links, encoded, passwordFile);
