import { expect, test } from "vitest";
import { passwordReplacer } from "./replacer.ts";

const LONG = "p@ss/word+of$the:shop";
const HOSTS = {
  hosts: ["ours", "192.0.2.1"],
  otherHosts: ["clone", "192.0.2.1:5433", "cache"],
  similarHosts: ["clone"],
};

const replaced = (password, name, text, others = []) =>
  passwordReplacer({ ...HOSTS, user: "postgres", password }, "NEW")([text, ...others])(name, text);

test.each([
  [LONG, "NEW"],
  [
    `postgres://postgres:${encodeURIComponent(LONG)}@ours:5432/shop`,
    "postgres://postgres:NEW@ours:5432/shop",
  ],
  ["postgres://postgres:p%40ss%2fword+of$the%3Ashop@pooler/shop", "postgres://postgres:NEW@pooler/shop"],
  ["postgres://$USER:p@ss/word+of$$the:shop@$HOST/shop", "postgres://$USER:NEW@$HOST/shop"],
  [`mysql -h ours -p${LONG} shop`, "mysql -h ours -pNEW shop"],
  [`Host=ours;Password=${LONG};Pooling=true`, "Host=ours;Password=NEW;Pooling=true"],
])("replaces a long password in %s", (text, expected) => {
  expect(replaced(LONG, "ANY", text)).toBe(expected);
});

test.each([
  [LONG, "a@b#c!"],
  [`postgres://postgres:${LONG}@ours/shop`, "postgres://postgres:a%40b%23c%21@ours/shop"],
  [
    `jdbc:postgresql://ours/shop?password=${LONG}&ssl=1`,
    "jdbc:postgresql://ours/shop?password=a%40b%23c%21&ssl=1",
  ],
])("escapes the new password for its place in %s", (text, expected) => {
  const replacer = passwordReplacer({ ...HOSTS, user: "postgres", password: LONG }, "a@b#c!");
  expect(replacer([text])("ANY", text)).toBe(expected);
});

test.each([
  ["the URL of a clone", `postgres://postgres:${LONG}@clone/shop`, ["ours"]],
  ["the public URL of a clone on the same server", `postgres://postgres:${LONG}@192.0.2.1:5433/shop`, []],
  ["the URL of another user", `postgres://root:${LONG}@ours/shop`, []],
  ["a variable beside the name of a clone", LONG, ["clone"]],
  ["the connection string of a clone", `Host=clone;Password=${LONG}`, ["ours"]],
  ["a longer secret", `${LONG}2`, ["ours"]],
])("leaves it in %s", (_, text, others) => {
  expect(replaced(LONG, "DB_PASSWORD", text, others)).toBe(text);
});

test.each([
  ["DATABASE_URL", "postgres://postgres:postgres@ours/postgres", [], "postgres://postgres:NEW@ours/postgres"],
  ["DSN", "host=ours user=postgres password=postgres", [], "host=ours user=postgres password=NEW"],
  ["DSN", "postgres:postgres@tcp(ours:3306)/shop", [], "postgres:NEW@tcp(ours:3306)/shop"],
  ["DSN", "root:postgres@tcp(ours:3306)/shop", [], "root:postgres@tcp(ours:3306)/shop"],
  ["DB_PASSWORD", "postgres", ["ours"], "NEW"],
  ["DB_USER", "postgres", ["ours"], "postgres"],
  ["DB_PASSWORD", "postgres", ["elsewhere"], "postgres"],
  [
    "OTHER_URL",
    "postgres://postgres:postgres@elsewhere/",
    ["ours"],
    "postgres://postgres:postgres@elsewhere/",
  ],
])(
  "takes a common word for the password only in its place: %s=%s beside %j",
  (name, text, others, expected) => {
    expect(replaced("postgres", name, text, others)).toBe(expected);
  },
);
