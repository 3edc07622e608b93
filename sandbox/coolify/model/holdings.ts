import type { Application } from "./application.ts";
import type { CloudInitScript, CloudToken } from "./cloud.ts";
import type { Database } from "./database.ts";
import type { Deployment } from "./deployment.ts";
import type { GithubApp, GitlabApp } from "./git-app.ts";
import { type Channel, defaultNotifications, type Settings } from "./notifications.ts";
import type { PrivateKey } from "./private-key.ts";
import type { Project } from "./project.ts";
import type { S3Storage } from "./s3.ts";
import type { Server } from "./server.ts";
import type { Service } from "./service.ts";
import type { SharedVariable } from "./shared-env.ts";
import type { Tag } from "./tag.ts";
import type { Member } from "./team.ts";

/** What belongs to a team, and so is hidden from the tokens of another. */
export interface Holdings {
  servers: Server[];
  projects: Project[];
  applications: Application[];
  databases: Database[];
  services: Service[];
  /** Oldest first. */
  deployments: Deployment[];
  privateKeys: PrivateKey[];
  githubApps: GithubApp[];
  gitlabApps: GitlabApp[];
  s3Storages: S3Storage[];
  cloudTokens: CloudToken[];
  cloudInitScripts: CloudInitScript[];
  notifications: Record<Channel, Settings>;
  members: Member[];
  /** May trail the names in each resource's `sim.tags` until a route looks. */
  tags: Tag[];
  sharedVariables: SharedVariable[];
  /** Shared values by reference, such as `team.API_KEY`, that resolve but that no route lists. */
  sharedEnvs: Record<string, string>;
}

export function noHoldings(): Holdings {
  return {
    servers: [],
    projects: [],
    applications: [],
    databases: [],
    services: [],
    deployments: [],
    privateKeys: [],
    githubApps: [],
    gitlabApps: [],
    s3Storages: [],
    cloudTokens: [],
    cloudInitScripts: [],
    notifications: defaultNotifications(),
    members: [],
    tags: [],
    sharedVariables: [],
    sharedEnvs: {},
  };
}
