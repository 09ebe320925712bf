import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createUser } from '../support/user.ts';

test('with `enabled` off, nothing is saved or scanned', async () => {
  const { agents, json } = createUser();
  const options = { env: { LESSONS_ENABLED: 'false' } };
  expect(await json('add', '--body', 'Keep this.', options)).toMatchObject({ id: null, retain: 'off' });
  expect(await json('scan', options)).toMatchObject({ mode: 'off' });
  expect(existsSync(agents)).toBe(false);
});
