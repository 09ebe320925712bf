import { isUtf8 } from 'node:buffer';
import type { Problem } from '../../format/diagnostic.ts';
import type { Subject } from '../rule.ts';

/** One text file of an item: its markdown file, or a file that a skill bundles. */
export interface TextFile {
  /** Relative to the skill's directory, or to the lessons directory. */
  path: string;
  text: string;
}

export interface ReviewSubject extends Subject {
  /** Whether the registry has a skill of this id. */
  hasSkill(id: string): boolean;
}

export type ItemRule = (subject: ReviewSubject) => Iterable<Problem> | AsyncIterable<Problem>;
export type TextRule = (file: TextFile, subject: ReviewSubject) => Iterable<Problem> | AsyncIterable<Problem>;

export const isText = (bytes: Uint8Array): boolean => isUtf8(bytes) && !bytes.includes(0);

/** The lines of a markdown text, with code blocks and code spans emptied. */
export function getProseLines(text: string): string[] {
  let fence = '';
  return text.split('\n').map((line) => {
    const [, mark, rest = ''] = /^[\s>]*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (fence) {
      if (mark?.startsWith(fence) && !rest.trim()) fence = '';
      return '';
    }
    if (mark && !rest.includes('`')) fence = mark;
    return fence ? '' : line.replace(/``.{1,500}?``|`[^`]*`/g, '``');
  });
}
