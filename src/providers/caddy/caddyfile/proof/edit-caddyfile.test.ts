import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { caddyPrograms } from "../../../../../test/support/caddy.ts";
import { proposals, useCaddyfileEditor } from "../../../../../test/support/caddyfile-editor.ts";
import { objectsIn } from "../../../../provider-kit/caddy/json.ts";
import { withContents } from "../syntax/caddyfile.ts";
import { adaptCaddyfile, describesConfig } from "./adapt.ts";
import { CaddyfileMismatch } from "./edit-caddyfile.ts";

const ADD = proposals.addProxy("new.test", "app:1");
const TWO_SITES =
  "{\n\tadmin 127.0.0.1:2999\n}\na.test {\n\treverse_proxy app:1\n}\nb.test {\n\treverse_proxy app:2\n}\n";
const STATIC_SITES = {
  Caddyfile:
    "a.test {\n\timport static\n\tencode gzip\n}\nb.test {\n\tfile_server {\n\t\thide .git Caddyfile\n\t}\n}\n",
  static: "file_server\n",
};

const hiddenIn = (config) => objectsIn(config).flatMap(({ fields }) => (fields.hide ? [fields.hide] : []));

describe.each(caddyPrograms)("proving an edit on Caddy $version", (program) => {
  const open = useCaddyfileEditor(program, { TOKEN: "t0ken-of-the-environment" });

  test("names the sites in which the file differs from the running config", async () => {
    const { adapt, write, edit } = await open(TWO_SITES);
    const running = await adapt();
    write({ Caddyfile: `${TWO_SITES.replace("app:2", "app:3")}c.test {\n\tabort\n}\n` });
    const refusal = await edit(running, ADD).catch((error) => error);
    expect(refusal).toBeInstanceOf(CaddyfileMismatch);
    expect(refusal).toMatchObject({ reason: "conflict", sites: ["b.test", "c.test"] });
    expect(refusal.details.data.paste).toBe("new.test {\n\treverse_proxy app:1\n}");

    write({ Caddyfile: TWO_SITES.replace("2999", "2998") });
    await expect(edit(running, ADD)).rejects.toMatchObject({
      sites: [],
      message: expect.stringContaining("admin settings"),
    });
  });

  test("changes no file for a change that is already made", async () => {
    const { adapt, edit } = await open(TWO_SITES);
    const running = await adapt();
    expect(await edit(running, proposals.addProxy("a.test", "app:1"))).toEqual({
      files: [],
      config: running,
    });
  });

  test.each([
    ["another site's backend", ["app:2", "app:9"], "the handlers of b.test"],
    ["another site's certificate", ["app:2", "app:2\ntls internal"], "the certificate of b.test"],
    ["another site's TLS", ["app:2", "app:2\ntls {\nprotocols tls1.3\n}"], "the TLS settings of b.test"],
    ["another site's log", ["app:2", "app:2\nlog"], "the access log of b.test"],
    [
      "another site's error pages",
      ["app:2", "app:2\nhandle_errors {\nabort\n}"],
      "the error pages of b.test",
    ],
    ["the admin API", ["2999", "2998"], "the admin settings"],
    ["the server", ["2999", "2999\nservers {\nmax_header_size 1KB\n}"], "the server on :443"],
    ["another port", ["b.test {", ":81 {\nabort\n}\nb.test {"], "the handlers of :81"],
    ["the new site's backend", [/app:1(?=\s+\}\s+$)/, "app:9"], "would not have the wanted effect"],
    ["the syntax", ["app:2", "app:2\nnonsense"], "Caddy would reject an edit here"],
  ])("refuses an edit that also changes %s", async (_, [from, to], cause) => {
    const { adaptByApi, edit, path } = await open(TWO_SITES);
    const faulty = (context, config) => {
      const proposal = ADD(context, config);
      const withFault = (caddyfile) => {
        const text = proposal.inCaddyfile.edit(caddyfile).files.get(path).text.replace(from, to);
        return withContents(caddyfile, new Map([[path, Buffer.from(text)]]));
      };
      return { ...proposal, inCaddyfile: { ...proposal.inCaddyfile, edit: withFault } };
    };
    await expect(edit(await adaptByApi(), faulty)).rejects.toThrow(cause);
  });

  test("hides the Caddyfile by the path that Caddy was started with", async () => {
    const { adapt, edit, dir } = await open(STATIC_SITES);
    const { config } = await edit(await adapt("Caddyfile"), ADD);
    expect(hiddenIn(config)).toEqual([
      ["./Caddyfile", join(dir, "static")],
      [".git", "Caddyfile"],
    ]);
  });

  test("hides the files by their paths inside a container", async () => {
    const { adapt, edit, dir } = await open({
      ...STATIC_SITES,
      Caddyfile: STATIC_SITES.Caddyfile.replace(" Caddyfile", ""),
    });
    const mounted = JSON.stringify(await adapt())
      .replaceAll(dir, "/etc/caddy")
      .replaceAll("Caddyfile", "main.conf");
    const { config } = await edit(JSON.parse(mounted), ADD);
    expect(hiddenIn(config)).toEqual([
      ["/etc/caddy/main.conf", "/etc/caddy/static"],
      [".git", "/etc/caddy/main.conf"],
    ]);
  });

  test("notices that the file hides less than the running config", async () => {
    const { adapt, write, load, context } = await open(STATIC_SITES);
    const running = await adapt();
    expect(describesConfig(await adaptCaddyfile(context(), await load()), running)).toBe(true);
    write({ Caddyfile: STATIC_SITES.Caddyfile.replace(".git ", "") });
    expect(describesConfig(await adaptCaddyfile(context(), await load()), running)).toBe(false);
  });

  test.each([
    ["hunter2-the-password", "unrecognized directive: ***"],
    ["redir / /b {$TOKEN}", "not valid integer: ***"],
    ["reverse_proxy app:1 {\nhunter2\n}", "unrecognized subdirective ***"],
  ])("maps the error for %j to its file, and masks what it quotes", async (line, cause) => {
    const files = { Caddyfile: "# Sites\nimport site\n", site: `# One\n\n\na.test {\n\n${line}\n}\n` };
    const { load, context, dir } = await open(files);
    const { message } = await adaptCaddyfile(context(), await load()).catch((error) => error);
    expect(message).toContain(`${dir}/site, line ${line.includes("\n") ? 7 : 6}: `);
    expect(message).toContain(cause);
    expect(message).not.toMatch(/hunter2|t0ken/);
  });
});
