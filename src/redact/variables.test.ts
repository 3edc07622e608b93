import { expect, test } from "vitest";
import { secretsIn } from "./variables.ts";

test.each([
  ["MAIN", "Server=db;Uid=app;Pwd=Summer2024!;", "Summer2024!"],
  ["MAIN", "Driver={ODBC};UID=app;PWD={semi;colon};", "semi;colon"],
  ["MAIN", "cache:6379,password=plain-words,ssl=true", "plain-words"],
  ["MAIN", "host=db user=app password='two words'", "two words"],
  ["MAIN", "jdbc:sqlserver://db;user=app;password=letmein", "letmein"],
  ["MAIN", "jdbc:oracle:thin:scott/tiger@//db:1521/app", "tiger"],
  ["MAIN", "app:letmein@tcp(db)/app", "letmein"],
  ["DB_HOST", "app:letmein@db:3306/app", "letmein"],
  ["MAIN", "amqp://a:letmein@one,amqp://a:another@two", "letmein"],
  ["MAIN", '{"db":{"user":"app","pass":"two \\"words\\" here"}}', 'two "words" here'],
  ["MAIN", '{\\"pass\\":\\"letmein\\"}', "letmein"],
  ["MAIN", "db:\n  password: letmein\n", "letmein"],
  ["MAIN", "db:5432:app:app:letmein", "letmein"],
  ["JAVA_OPTS", "-Xmx1g -Dstore.password=changeit", "changeit"],
  ["MAIN", "Summer2024!", "Summer2024!"],
  ["PGPASS", "letmein", "letmein"],
  ["MYSQLPWD", "letmein", "letmein"],
  ["SERVICE_PASSWORD_POSTGRES", "letmein", "letmein"],
  ["SECRET_KEY_BASE", "correct-horse-battery", "correct-horse-battery"],
  ["AUTH_HEADER", "Basic YWRtaW46aHVudGVyMg==", "Basic YWRtaW46aHVudGVyMg=="],
])("%s=%s holds a secret", (name, value, secret) => {
  expect(secretsIn(name, value)).toContain(secret);
});

test.each([
  ["AUTH_STRATEGY", "database"],
  ["AUTH_CLIENT_ID", "customer-portal"],
  ["JWT_AUDIENCE", "api.example.com"],
  ["JWT_ALGORITHM", "RS256"],
  ["COOKIE_SAMESITE", "strict"],
  ["PASSWORD_HASHER", "bcrypt"],
  ["SECRET_BACKEND", "vault"],
  ["TOKEN_EXPIRES_IN", "30 days"],
  ["AUTH", "basic"],
  ["PROXY_BYPASS", "localhost"],
  ["LANG", "en_US.UTF-8"],
  ["REGION", "eu-central-1"],
  ["MAIN", "Server=db;Database=shop;Pwd=$DB_PASSWORD"],
  ["MAIN", '{"key":"production","auth":"database"}'],
  ["FROM", "mailto:help@example.com"],
  ["REPOSITORY", "git@example.com:shop/shop.git"],
  ["IMAGE", "nginx:stable@sha256:abc"],
])("%s=%s holds none", (name, value) => {
  expect(secretsIn(name, value)).toEqual([]);
});

test.each(["a=", 'a="', "a:", "a: ", "a/", "a:a@", "://a:", "a={", "pwd=", '\\"', "a"])(
  "200 KB of %j is got through",
  (unit) => {
    expect(secretsIn("MAIN", `${unit.repeat(2e5 / unit.length)}\n\npassword=letmein`)).toContain("letmein");
  },
);
