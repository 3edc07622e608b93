import { valueAt } from "./extent.ts";
import { allOf, endOf, type Finder, search, secretsOf, where } from "./search.ts";
import { isUnlikeProse, isValue } from "./values.ts";

/** The word or the quoted text that follows `lead`. */
function argumentAfter(lead: string, accepts: (text: string) => boolean = () => true): Finder {
  return search(new RegExp(lead, "g"), (match, text) => {
    const value = valueAt(text, endOf(match));
    return value && isValue(value.text) && accepts(value.text) ? [value] : [];
  });
}

/** An option that takes a password only in certain programs: `-p` is a port to most others. */
const OPTIONS: [programs: string, option: string][] = [
  ["mysql[a-z]{0,10}|mariadb[a-z-]{0,10}|7za?|unrar", "-p"],
  ["mongo[a-z]{0,10}|(?:docker|podman|registry|az|oc|cf|oras|skopeo) login|useradd|usermod", "-p ?"],
  ["(?:redis|valkey|keydb)-cli", "-a "],
  ["ldap[a-z]{1,10}", "-w ?"],
  ["sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip|ipmitool", "-P ?"],
  ["openssl (?:enc|aes[a-z0-9-]{0,12})", "-[kK] "],
  ["ssh-keygen", "-[NP] "],
  ["snmp[a-z]{1,10}", "-[cAX] "],
];

const options = OPTIONS.map(([programs, option]) =>
  argumentAfter(
    String.raw`\b(?:${programs})(?= )(?:(?! -p )[^\n;|&]){0,300}? ${option}(?![\d.]{1,15}:\d|-)`,
    (text) => text.length > 1,
  ),
);

/** Programs and statements that take a password by its position. */
const positions = [
  String.raw`\bsshpass -p ?`,
  String.raw`\bhtpasswd (?:-\w{1,5} ){0,3}-\w{0,4}b\w{0,4} (?:-\w{1,5} (?:\d\d? )?){0,3}(?:\S{0,200}[./]\S{1,200} )?\S{1,100} `,
  String.raw`\brabbitmqctl (?:add_user|change_password|authenticate_user) \S{1,100} `,
  String.raw`\bmc (?:alias set|config host add) \S{1,100} \S{1,200} \S{1,100} `,
  String.raw`\bmysqladmin [^\n;|&]{0,200}?password `,
  String.raw`\bhash-password (?:--plaintext|-p) `,
  String.raw`\b(?:IDENTIFIED|identified) (?:(?:WITH|with) \w{1,40} )?(?:BY|by) (?=\\?["'])`,
  String.raw`\b(?:PASSWORD|(?:with|encrypted|login) password)[ (](?=\\?')`,
  String.raw`\b(?:echo|printf) (?:-n )?(?=[^\n|]{1,300}\| ?(?:sudo -S|[^\n|]{0,200}(?:--password-stdin|passwd --stdin|--with-token)))`,
].map((lead) => argumentAfter(lead));

/** These commands are also ordinary words, so their argument must not look like prose. */
const logins = [
  String.raw`\bvault (?:login|operator unseal) (?!-)`,
  String.raw`\bAUTH (?:PLAIN |LOGIN |default )?`,
  String.raw`"(?:AUTH|auth)" (?:"[^"\n]{1,100}" (?="))?`,
].map((lead) => argumentAfter(lead, isUnlikeProse));

const USER = String.raw`\s(?:-[a-zA-Z]{0,5}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])(?<=\b(?:curl|https?|xh) [^;|]{0,300})`;

/** A user and a password in one word. */
const pairs = [
  String.raw`${USER}(?<quote>["'])[^\s:"']{0,100}:(?<secret>[^"'\n]{1,500})(?=\k<quote>)`,
  String.raw`${USER}[^\s:"']{0,100}:["']?(?<secret>[^\s"']{1,500})`,
  String.raw`${USER}["']?(?<secret>[\w-]{16,200})(?=:["']?(?:\s|$))`,
  String.raw`\b(?:smb|rpc)client [^\n;|]{0,300}?-U ?["']?[^\s%]{1,100}%(?<secret>[^\s"']{1,500})`,
  String.raw`\blftp [^\n;|]{0,300}?-u ["']?[^\s,]{1,100},(?<secret>[^\s"']{1,500})`,
  String.raw`\becho ["']?[\w.-]{1,64}:(?<secret>[^\s"']{1,200})(?=["']? ?\| ?(?:sudo )?chpasswd)`,
].map((source) => secretsOf(new RegExp(source, "g"), isValue));

/** A stack trace shows the arguments of the call that logged in. The password follows the user. */
const inCalls = secretsOf(
  /(?:connect|login|auth|PDO|construct|credential|bind)\w{0,20}=?\((?:[^()\n]{0,200}?, ?)??["'][\w.@\\=,-]{1,100}["'], ?["'](?=[^\s"'/:]{0,100}[\d!#$%&*])(?<secret>[^\s"'/:]{6,200})(?=["'])/gi,
  (text) => isValue(text) && isUnlikeProse(text) && !/^[a-z\d]+(?:[._-][a-z\d]+)+$/.test(text),
);

/** Credentials that a program prints on its first start, and one-time codes. */
const announced = [
  secretsOf(
    /\b(?:credentials|creds|login|user(?:name)?\/pass(?:word)?)(?: are| is|:| with)? [\w.@-]{1,64}(?::| ?\/ ?)(?<secret>[^\s"'/:]{8,200})(?!\S)/gi,
    (text) => isValue(text) && isUnlikeProse(text) && /\d/.test(text) && /[A-Z!#$%&*]/.test(text),
  ),
  secretsOf(
    /\b(?:otp|(?:verification|one-time|login|2fa|mfa|recovery|backup)[ _]code)(?: is|"?[:=]) ?"?(?<secret>\d{6,10}|(?=[a-z-]{0,12}\d)\w{4,6}(?:-\w{4,6}){1,5})\b/gi,
  ),
];

const inCommandLines = where(
  / -|passw|identified|auth|rabbitmqctl|\bmc |\bvault /i,
  ...options,
  ...positions,
  ...logins,
  ...pairs,
);

export const inCommands = allOf(
  inCommandLines,
  where(/\(["']/, inCalls),
  where(/cred|login|pass|otp|code/i, ...announced),
);
