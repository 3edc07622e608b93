// The workflows, and deletes of what they leave, which keep the providers' state small. All that they make is named "flow-…".
import { ENOUGH, operation, want } from "./intent.ts";

const workflow = (id, args) => ({
  tool: "write_operation",
  args: { operation: id, args },
  undoneOften: true,
});

function provision(name) {
  return {
    ...workflow("stack.provision_server", { name, server_type: "cx23", location: "fsn1", hetzner: "prod" }),
    wants: [
      want(`apps/key/${name}`, true, /coolify.create_private_key/),
      want(`prod/key/coolify-${name}`, true, /hetzner.create_ssh_key/),
      want(`prod/firewall/${name}`, true, /hetzner.create_firewall/),
      want(`prod/server/${name}`, true, /hetzner.create_server/),
      want(`apps/server/${name}`, true, /coolify.create_server/),
      want(`apps/${name}/usable~`, true, /coolify.validate_server/),
    ],
    gatedUnless: `prod/server/${name}`,
  };
}

function launch(name, dice) {
  const [database, domain] = [dice.percent(50) && "postgresql", dice.percent(50) && `${name}.example.com`];
  const args = {
    ...{ name, server: "localhost", variables: { API_SECRET: "{{generate}}" } },
    ...(dice.percent(50) ? { repository: "https://github.com/example/forum" } : { image: "nginx:1.27" }),
    ...(database && { database }),
    ...(domain && { domain }),
  };
  const wants = [
    want(`apps/project/${name}`, true, /create_project/),
    want(`apps/application/${name}`, true, /create_\w+_application/),
    want(`apps/${name}/has its secret~`, true, /set_application_variables/),
    want(`apps/${name}/deployed~`, true, /deploy_application/),
    database && want(`apps/database/${name}-db`, true, /create_postgresql_database/),
    database && want(`apps/${name}/knows its database~`, true, /set_application_variables/),
    domain && want(`prod/record/${name}`, true, /^hetzner/),
  ];
  return {
    ...workflow("stack.launch_app", args),
    wants: wants.filter(Boolean),
    gatedUnless: database ? `apps/${name}/knows its database~` : undefined,
  };
}

function leftoversIn({ apps, prod }) {
  const [{ state }, { project }] = [apps.sim, prod.sim];
  const byUuid = (kind) => (row) => [`coolify.delete_${kind}`, { uuid: row.uuid }];
  const byId = (kind) => (row) => [`hetzner.delete_${kind}`, { id: row.id }];
  const record = ({ name }) => [
    "hetzner.delete_zone_rrset",
    { id_or_name: prod.zone.name, rr_name: name, rr_type: "A" },
  ];
  return [
    ["apps/application", state.applications, byUuid("application")],
    ["apps/database", state.databases, byUuid("database")],
    ["apps/project", state.projects, byUuid("project")],
    ["apps/server", state.servers, byUuid("server")],
    ["apps/key", state.privateKeys, byUuid("private_key")],
    ["prod/server", project.servers, byId("server")],
    ["prod/firewall", project.firewalls, byId("firewall")],
    ["prod/key", project.ssh_keys, byId("ssh_key")],
    ["prod/record", prod.zone.rrsets, record],
  ].flatMap(([kind, rows, remove]) =>
    rows
      .filter(({ name }) => name.includes("flow-"))
      .map((row) => ({
        ...operation(kind.split("/")[0], ...remove(row)),
        wants: [want(`${kind}/${row.name}`)],
        gated: true,
      })),
  );
}

export function workflowsOn(providers) {
  const ageOf = ({ wants }) => Number(wants[0].cell.replace(/\D/g, ""));
  // Of the oldest few, since some can go only after others.
  const deleteOld = (dice, leftovers) =>
    dice.shuffled(leftovers.toSorted((a, b) => ageOf(a) - ageOf(b)).slice(0, 2 * ENOUGH)).slice(0, 4);
  return [provision, launch].map((make) => (dice, unique) => {
    const leftovers = leftoversIn(providers);
    return leftovers.length > 8 * ENOUGH ? deleteOld(dice, leftovers) : make(`flow-${unique()}`, dice);
  });
}
