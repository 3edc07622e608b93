import { describe, expect, test } from "vitest";
import { Redactor } from "./redactor.ts";

const SECRET = 'Xk29/fQ7+mLw03"zRb8Ty5';

function knowing(variables) {
  const redactor = new Redactor();
  for (const [name, value] of Object.entries(variables)) redactor.learnVariable(name, value);
  return redactor;
}

describe("a known value", () => {
  test.each([
    ["whole", SECRET],
    ["cut at its end", SECRET.slice(0, 14)],
    ["cut at its start", SECRET.slice(-14)],
    ["in a URL", encodeURIComponent(SECRET)],
    ["in JSON", JSON.stringify(SECRET).slice(1, -1)],
    ["as base64", Buffer.from(SECRET).toString("base64")],
    ["as hex", Buffer.from(SECRET).toString("hex")],
  ])("is masked %s", (_, form) => {
    expect(knowing({ API_KEY: SECRET }).text(`got ${form} here`)).toBe("got *** here");
  });

  test.each(["u:", "us:", "use:"])("is masked inside the base64 of %s and itself", (prefix) => {
    const masked = knowing({ API_KEY: SECRET }).text(Buffer.from(prefix + SECRET).toString("base64"));
    expect(masked.replace("***", "").length).toBeLessThanOrEqual(12);
  });

  test.each([
    [{ NODE_ENV: "production" }, "building for production", "building for production"],
    [{ APP_KEY: "shop-production-key" }, "shop-production-key in production", "*** in production"],
    [{ AUTH_ENABLED: "true", TOKEN_TTL: "3600s" }, "true for 3600s", "true for 3600s"],
    [{ DB_PASSWORD: "shop" }, "shop, not workshop", "***, not workshop"],
    [{ ANYTHING: "a8Fk20xQp71Lz" }, "saw a8Fk20xQp71Lz", "saw ***"],
    [{ DB_HOST: "x8k2m4p9q1w7e3r5t6y0u2i4" }, "to x8k2m4p9q1w7e3r5t6y0u2i4", "to x8k2m4p9q1w7e3r5t6y0u2i4"],
    [
      { DB: "postgres://app:p%40ss+word@x8k2m4p9q1w7e3/app" },
      "p@ss+word at x8k2m4p9q1w7e3",
      "*** at x8k2m4p9q1w7e3",
    ],
    [{ HOOK: "https://hooks.example.com/T0/a8Fk20xQp71Lz" }, "POST /T0/a8Fk20xQp71Lz", "POST /T0/***"],
  ])("from %j turns %j into %j", (variables, text, expected) => {
    expect(knowing(variables).text(text)).toBe(expected);
  });

  test("reaches a call from the process, but not the other way", () => {
    const process = new Redactor();
    const call = new Redactor(process);
    process.learn("the-credential");
    call.learn("the-variable");
    expect(call.text("the-credential the-variable")).toBe("*** ***");
    expect(process.text("the-variable")).toBe("the-variable");
  });
});

test.each([
  ["postgres://app:hunter2@db:5432/app", "postgres://app:***@db:5432/app"],
  ["redis://:p@ss@cache", "redis://:***@cache"],
  ["Authorization: Bearer abc.def", "Authorization: Bearer ***"],
  ['{"client_secret":"two words"}', '{"client_secret":"***"}'],
  ["--build-arg DB_PASSWORD=hunter2 .", "--build-arg DB_PASSWORD=*** ."],
  ["GET /cb?access_token=abc123&x=1", "GET /cb?access_token=***&x=1"],
  [`clone with ghp_${"a1".repeat(18)}`, "clone with ***"],
  [`7|${"a1".repeat(24)}`, "***"],
  ["-----BEGIN EC PRIVATE KEY-----\nMHcC\nAQEE\n-----END", "-----BEGIN EC PRIVATE KEY-----***-----END"],
  ["Unexpected token: '}' in app.js", "Unexpected token: '}' in app.js"],
  ["Invalid token: expired", "Invalid token: expired"],
  ["https://shop.example.com:8443/@user", "https://shop.example.com:8443/@user"],
  ["curl -fsS -u admin:pw https://x.test", "curl -fsS -u admin:*** https://x.test"],
  ["curl --user 'admin:two words' x.test", "curl --user 'admin:***' x.test"],
  ["curl -u admin:$PW x.test", "curl -u admin:$PW x.test"],
  ["curl -H 'X-Auth-Key: abcdefgh' x.test", "curl -H 'X-Auth-Key: ***' x.test"],
  ["mysqldump -uroot -pHunter2 shop", "mysqldump -uroot -p*** shop"],
  ["mysql -p'two words' shop", "mysql -p'***' shop"],
  ["mysql -p shop && mkdir -pv x", "mysql -p shop && mkdir -pv x"],
  [
    "docker run -u 1000:1000 --name mongo -p 27017:27017",
    "docker run -u 1000:1000 --name mongo -p 27017:27017",
  ],
  ["redis-cli -h cache -a hunter2 ping", "redis-cli -h cache -a *** ping"],
  ["sshpass -p hunter2 ssh x", "sshpass -p *** ssh x"],
  ['migrate --db-password "two words"', 'migrate --db-password "***"'],
  ["https://hooks.slack.com/services/T0/B0/XXabcd", "https://hooks.slack.com/services/***"],
  ["https://discord.com/api/webhooks/1/ab-cd", "https://discord.com/api/webhooks/***"],
  ["SECRET={{generate}}", "SECRET={{generate}}"],
])("the patterns turn %j into %j", (text, expected) => {
  expect(new Redactor().text(text)).toBe(expected);
});

test("a declared field is masked at any depth, and then wherever else its value appears", () => {
  const redactor = new Redactor();
  const isSecret = (path) => path.at(-1) === "password";
  const record = { note: "set to hunter22", rows: [{ password: "hunter22" }, { password: null }] };
  expect(redactor.value(redactor.fields(record, isSecret))).toEqual({
    note: "set to ***",
    rows: [{ password: "***" }, { password: null }],
  });
  expect(redactor.fields("hunter22", isSecret, ["rows", 0, "password"])).toBe("***");
});

test.each([
  "://a:",
  "token=",
  'secret:"',
  "eyJaaaaaaaaa-",
  "-----BEGIN PRIVATE KEY-----",
  "Bearer aaaa ",
  "a",
  "1|",
  "curl ",
  "curl -u a",
  "curl -u 'a:",
  "mysql ",
  'mysql -p"',
  "x-",
])("a megabyte of %j is got through", (unit) => {
  const text = `${unit.repeat(1e6 / unit.length)}\n-----\n${SECRET}`;
  expect(knowing({ API_KEY: SECRET }).text(text).slice(-4)).toBe("\n***");
});

test("a long secret of plain words is masked whole, in a text that nearly holds it everywhere", () => {
  const secret = `${"a".repeat(200_000)} and more words`;
  expect(knowing({ API_KEY: secret }).text(`<${"a".repeat(800_000)}${secret}>`)).toBe("<***>");
});

describe("a name that upstream lists", () => {
  const UUID = "k8s0w4cg2o4kc8gs0wks4o8c";

  test.each([
    ["LABELS", `traefik.http.routers.http-0-${UUID}.rule=Host(\`${UUID}.sslip.io\`)`],
    ["CACHE", `${UUID}:6379`],
    ["LABELS", `caddy_0=https://${UUID}.sslip.io`],
    ["DATA", `/${UUID}`],
    ["SIGNING_KEY", UUID],
    ["DATABASE_DSN", `url=https://${UUID}.sslip.io/ password=Zq81xKp42mWd`],
  ])("stays readable though %s holds it, learnt before or after", (name, value) => {
    const text = `apps/application/${UUID} at https://${UUID}.sslip.io`;
    const process = knowing({ [name]: value });
    expect(process.text(text)).not.toBe(text);
    const reader = new Redactor(process);
    reader.keepReadable(UUID);
    process.keepListReadable("applications", reader);
    const call = new Redactor(process);
    call.learnVariable(name, value);
    expect(call.text(text)).toBe(text);
  });

  test("does not uncover any of a secret that holds it", () => {
    const redactor = knowing({ CACHE_AUTH: `pw12@${UUID}/x9` });
    redactor.keepReadable(UUID);
    expect(redactor.text(`using pw12@${UUID}/x9`)).toBe("using ***");
  });

  test.each([
    ["ab12-cd34-ef56-gh78", "connecting with ab12"],
    ["ab12-cd34-ef56-gh78", "connecting with ab12-cd34-ef56"],
    ["ab12-cd34-ef56-gh78", "gh78 to the database"],
    ["ab12-cd34-ef5", "connecting with ab12"],
  ])("does not uncover %s by overlapping it as %s", (shown, name) => {
    const redactor = knowing({ DB_PASSWORD: "ab12-cd34-ef56-gh78" });
    redactor.keepReadable(name);
    expect(redactor.text(`connecting with ${shown} to the database`)).toBe(
      "connecting with *** to the database",
    );
  });

  test("does not uncover a secret piece by piece, nor a credential at all", () => {
    const redactor = knowing({ API_KEY: "ab12-cd34-ef56-gh78" });
    redactor.learn("Zq81xKp42mWdT7vL");
    for (const guess of ["ab12", "ab12-cd34", "ab12-cd34-ef5", "Zq81xKp42mWdT7vL"])
      redactor.keepReadable(guess);
    expect(redactor.text("ab12-cd34-ef56-gh78 Zq81xKp42mWdT7vL")).toBe("*** ***");
  });
});
