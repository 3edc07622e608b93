import { expect } from "vitest";
import { unsealStep } from "../../src/engine/journal/sealed-step.ts";
import { providers } from "../../src/providers/registry.ts";
import { Sealer } from "../../src/store/sealer.ts";

// Every step that a test journals in this process must pass its operation's `stored` schemas, and lose no key in them.

const sealedSteps = new Set();
const { seal } = Sealer.prototype;
Sealer.prototype.seal = function (value) {
  if (value?.request?.operation) sealedSteps.add(JSON.stringify(value));
  return seal.call(this, value);
};

async function writeOperation(id) {
  const provider = await providers.find(({ name }) => id.startsWith(`${name}.`))?.load();
  const operation = provider?.operations.find((each) => each.id === id);
  return operation?.becomes?.write ?? operation;
}

/** Takes the content of a sealed step. */
export async function expectParsedWhole(stored) {
  const id = stored.request.operation;
  const parsed = unsealStep({ open: () => structuredClone(stored) }, { title: id }, await writeOperation(id));
  expect(JSON.parse(JSON.stringify(parsed)), `a stored step of ${id}`).toEqual(stored);
}

export async function checkStoredSteps() {
  const steps = [...sealedSteps];
  sealedSteps.clear();
  for (const sealed of steps) await expectParsedWhole(JSON.parse(sealed));
}
