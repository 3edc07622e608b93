import { type Application, addApplication, isFromGit } from "./model/application.ts";
import { addBackup } from "./model/backup.ts";
import { addCloudInitScript, addCloudToken } from "./model/cloud.ts";
import { addDatabase } from "./model/database.ts";
import { addDeployment, type DeploymentInit } from "./model/deployment.ts";
import { addEnv } from "./model/env.ts";
import { addGithubApp, addGitlabApp } from "./model/git-app.ts";
import { addFile } from "./model/mounts.ts";
import { addPrivateKey } from "./model/private-key.ts";
import { addEnvironment, addProject } from "./model/project.ts";
import { addS3Storage } from "./model/s3.ts";
import { addDestination, addServer } from "./model/server.ts";
import { addRunningService } from "./model/service-parser.ts";
import { addSharedVariable } from "./model/shared-env.ts";
import { addVolume, addVolumeBackup } from "./model/storage.ts";
import { addTask } from "./model/task.ts";
import type { World } from "./model/world.ts";

/** The ways for a test to add rows without going through the API. Each returns the live row. */
export function createBuilders(world: World) {
  const bind =
    <Args extends unknown[], Row>(add: (world: World, ...args: Args) => Row) =>
    (...args: Args) =>
      add(world, ...args);

  return {
    /** One that runs a commit comes with the deployment that put it there. */
    addApplication(init: Parameters<typeof addApplication>[1]) {
      const application = addApplication(world, init);
      const { uuid, status, sim } = application;
      if (isFromGit(application) && sim.currentImage && !status.startsWith("exited")) {
        const deployment_uuid = [...uuid].reverse().join("");
        addDeployment(world, application, { deployment_uuid, status: "finished", commit: sim.currentImage });
      }
      return application;
    },
    addDatabase: bind(addDatabase),
    addService: bind(addRunningService),
    addEnv: bind(addEnv),
    addBackup: bind(addBackup),
    /** A row of history, `finished` unless the init says otherwise. It does not run. */
    addDeployment: (application: Application, init?: DeploymentInit) =>
      addDeployment(world, application, { status: "finished", ...init }),
    addTask: bind(addTask),
    addVolume: bind(addVolume),
    addFile: bind(addFile),
    addVolumeBackup: bind(addVolumeBackup),
    addServer: bind(addServer),
    addDestination: bind(addDestination),
    addProject: bind(addProject),
    addEnvironment: bind(addEnvironment),
    addSharedVariable: bind(addSharedVariable),
    addPrivateKey: bind(addPrivateKey),
    addS3Storage: bind(addS3Storage),
    addGithubApp: bind(addGithubApp),
    addGitlabApp: bind(addGitlabApp),
    addCloudToken: bind(addCloudToken),
    addCloudInitScript: bind(addCloudInitScript),
  };
}

export type Builders = ReturnType<typeof createBuilders>;
