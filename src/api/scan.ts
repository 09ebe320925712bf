import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { listCandidateIds, withCandidatesLock } from '../capture/review/candidate-store.ts';
import { type ScanOptions, type ScanReport, scanFiles } from '../capture/scan/scan-files.ts';
import { LessonsError } from '../format/errors.ts';
import { getHostConfigDirectory } from '../home/host-directories.ts';
import { resolveWorkspace } from '../home/paths.ts';
import { readSettings } from '../home/settings.ts';
import { findTranscripts, listTranscripts } from '../transcripts/find.ts';

export type { ScanOptions, ScanReport };

/** Extracts candidates from the transcript content that earlier scans have not read. */
export async function scanTranscripts(options: ScanOptions = {}): Promise<ScanReport> {
  const workspace = resolveWorkspace(options);
  const mode = readSettings(workspace).capture;
  const report: ScanReport = { mode, transcripts: 0, bytes: 0, found: 0, candidates: 0, accepted: [], unreadable: [] };
  if (mode !== 'off' && !(options.unattended && mode === 'explicit')) {
    const paths = options.paths?.map((path) => resolve(workspace.cwd, path)) ?? [];
    const missingPath = paths.find((path) => !existsSync(path));
    if (missingPath) throw new LessonsError('not-found', `There is no file or directory ${missingPath}`);
    const files =
      paths.length > 0
        ? paths.flatMap((path) => listTranscripts(path))
        : findTranscripts((host) => getHostConfigDirectory(host, workspace.user.root));
    if (files.length > 0 && (await withCandidatesLock(workspace.user, () => scanFiles(files, options, report))))
      await (await import('./promote.ts')).runAutoPromote(options);
  }
  return { ...report, candidates: listCandidateIds(workspace.user, 'pending').length };
}
