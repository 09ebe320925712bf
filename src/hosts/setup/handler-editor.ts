// Maintains the lessons handlers in a host's `hooks.EVENT` lists, whatever the layout of a list's entries.
import type { JSONPath } from 'jsonc-parser';
import { getJsonValue, setJsonValue } from '../../home/edit-json.ts';
import type { ConfigEditor } from '../host.ts';
import type { Launcher } from './launcher.ts';

/** Returns one handler, or one list of handlers, by event name. */
export type HandlerFactory = (launcher: Launcher) => Record<string, object>;

interface EntryLayout {
  /** Returns the path of each lessons handler, relative to `entry`. */
  findHandlers(entry: Record<string, unknown>): JSONPath[];
  createEntry(handler: object): object;
  removeHandler(text: string, path: JSONPath): string;
}

/** A new handler is appended, an existing one is updated in place, and a surplus one is removed. */
export function createHandlerEditor(file: string, createHandlers: HandlerFactory, layout: EntryLayout): ConfigEditor {
  const findHandlerPaths = (text: string): JSONPath[] =>
    Object.entries(getJsonValue<object>(text, ['hooks']) ?? {}).flatMap(([event, entries]) =>
      (Array.isArray(entries) ? entries : []).flatMap((entry, index) =>
        layout.findHandlers(entry ?? {}).map((path) => ['hooks', event, index, ...path]),
      ),
    );
  const findEventPaths = (text: string, event: string): JSONPath[] =>
    findHandlerPaths(text).filter((path) => path[1] === event);
  const removeHandlers = (text: string, paths: JSONPath[]): string =>
    paths.reduceRight((edited, path) => layout.removeHandler(edited, path), text);
  return {
    file,
    add(text, launcher) {
      const handlers = createHandlers(launcher);
      const listHandlers = (event: string): object[] => [handlers[event] ?? []].flat();
      const surplusPaths = [...new Set(findHandlerPaths(text).map(([, event]) => String(event)))].flatMap((event) =>
        findEventPaths(text, event).slice(listHandlers(event).length),
      );
      let edited = removeHandlers(text, surplusPaths);
      for (const event of Object.keys(handlers)) {
        for (const [index, handler] of listHandlers(event).entries()) {
          const path = findEventPaths(edited, event)[index];
          edited = setJsonValue(edited, path ?? ['hooks', event, -1], path ? handler : layout.createEntry(handler));
        }
      }
      return edited;
    },
    remove: (text) => removeHandlers(text, findHandlerPaths(text)),
  };
}
