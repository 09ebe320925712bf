import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigEditor, Host } from '../host.ts';
import { createServerEditor } from '../setup/server-editor.ts';
import { getDirectory } from './paths.ts';
import { createPluginEditor, renderPlugin } from './plugin.ts';

export const host: Omit<Host, 'name'> = {
  title: 'opencode',
  nextStep: 'Restart opencode.',
  getDirectory,
  createEditors: () => [
    createPluginEditor(join(getDirectory(), 'plugins', 'lessons.js'), renderPlugin),
    ...createServerEditors(),
  ],
};

/** opencode merges both files. The entry is added to the first that exists, and removed from the other. */
const createServerEditors = (): ConfigEditor[] =>
  ['opencode.json', 'opencode.jsonc']
    .map((name) => join(getDirectory(), name))
    .sort((a, b) => Number(existsSync(b)) - Number(existsSync(a)))
    .map((file) => createServerEditor(file, 'mcp', (launcher) => ({ type: 'local', command: [...launcher, 'mcp'] })))
    .map((editor, index) => (index === 0 ? editor : { ...editor, add: editor.remove }));
