// The `teach` skill and the slash commands are generated files. A file without `SETUP_MARK` is the user's, and is kept.
import { join } from 'node:path';
import { SETUP_MARK, SLASH_COMMANDS } from '../../capture/instructions.ts';
import type { ConfigEditor } from '../host.ts';

export const createGeneratedFileEditor = (file: string, content: string, isInUse?: () => boolean): ConfigEditor => ({
  file,
  add: (text) => (text === '' || text.includes(SETUP_MARK) ? content : text),
  remove: (text) => (text.includes(SETUP_MARK) && !isInUse?.() ? '' : text),
});

/** The host replaces `placeholder` with the command's arguments. The result of `render` must contain `SETUP_MARK`. */
export function createSlashCommandEditors(
  hostDirectory: string,
  extension: string,
  placeholder: string,
  render: (command: { description: string; prompt: string }) => string,
): ConfigEditor[] {
  return Object.entries(SLASH_COMMANDS).map(([name, { description, prompt }]) => {
    const content = render({ description, prompt: `${prompt}\n\nThe user's request, if any: ${placeholder}` });
    return createGeneratedFileEditor(join(hostDirectory, 'commands', 'lessons', name + extension), content);
  });
}
