import { prune } from "./cleanup/prune.ts";
import { removals } from "./cleanup/remove.ts";
import { containerControls } from "./control/containers.ts";
import { projectControls } from "./control/projects.ts";
import { copyVolume } from "./copy-volume.ts";
import { copyDump } from "./dumps/copy.ts";
import { removeDumpJob, testDump } from "./dumps/drill.ts";
import { loadDump } from "./dumps/restore.ts";
import { networkWrites } from "./networks.ts";
import { setDatabasePassword } from "./passwords/set-password.ts";
import { runCommand } from "./run-command.ts";
import { listImageUpdates } from "./update/list-image-updates.ts";
import { resumeUpdate } from "./update/resume-update.ts";
import { updateComposeService, updateContainer } from "./update/update-container.ts";

export const writes = [
  ...containerControls,
  ...projectControls,
  ...networkWrites,
  runCommand,
  setDatabasePassword,
  copyVolume,
  prune,
  ...removals,
  listImageUpdates,
  updateContainer,
  updateComposeService,
  resumeUpdate,
  copyDump,
  testDump,
  loadDump,
  removeDumpJob,
];
