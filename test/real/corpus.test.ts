import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFiles } from '../support/files.ts';
import { createUser } from '../support/user.ts';

const data = process.env.LESSONS_DATA;

test.skipIf(!data)('each public item without an error installs byte for byte', async () => {
  const { json, agents } = createUser();
  const { items, diagnostics } = await json('validate', { cwd: data });
  const broken = new Set(diagnostics.filter(({ severity }) => severity === 'error').map(({ file }) => file));
  await json('sync', data, '--name', 'public');

  const sources = Object.keys(readFiles(data, 'hex')).filter((path) => !broken.has(path));
  const expected = sources.flatMap((path) => {
    const [, inSkill] = /^skills\/[^/]+\/([^/]+\/.+)/.exec(path) ?? [];
    const [, inLessons] = /^(?:lessons|rules)\/(.+\.mdc?)$/.exec(path) ?? [];
    return inSkill ? [[path, `skills/${inSkill}`]] : inLessons ? [[path, `lessons/public/${inLessons}`]] : [];
  });
  const differing = expected.filter(
    ([from, to]) => !readFileSync(join(data, from)).equals(readFileSync(join(agents, to))),
  );
  expect(differing).toEqual([]);
  expect(await json('registry', 'list')).toMatchObject([{ installed: items - broken.size }]);
  expect(broken.size).toBeLessThan(items / 100);
});
