// Edits hook handlers in files of the form `{ version: 1, hooks: { EVENT: [handler] } }`, as Copilot and Cursor use.
import { getJsonValue, removeJsonValue, setJsonValue } from '../../home/edit-json.ts';
import type { ConfigEditor } from '../host.ts';
import { createHandlerEditor, type HandlerFactory } from './handler-editor.ts';
import { isHookCommand } from './launcher.ts';

export function createFlatHooksEditor(file: string, createHandlers: HandlerFactory): ConfigEditor {
  const editor = createHandlerEditor(file, createHandlers, {
    findHandlers: ({ command, bash, powershell }) => (isHookCommand(command ?? bash ?? powershell) ? [[]] : []),
    createEntry: (handler) => handler,
    removeHandler: removeJsonValue,
  });
  return {
    file,
    add: (text, launcher) =>
      editor.add(setJsonValue(text, ['version'], getJsonValue(text, ['version']) ?? 1), launcher),
    remove(text) {
      const edited = editor.remove(text);
      const hasOnlyVersion = edited !== text && Object.keys(getJsonValue(edited, []) ?? {}).join() === 'version';
      return hasOnlyVersion ? removeJsonValue(edited, ['version']) : edited;
    },
  };
}
