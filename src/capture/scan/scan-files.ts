// Scans transcripts incrementally. The ledger, `scanned.json`, records the progress in each file.
import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, win32 } from 'node:path';
import { hasCode, toFailure } from '../../format/errors.ts';
import { type Home, resolveWorkspace, type Workspace, type WorkspaceOptions } from '../../home/paths.ts';
import { getProjectName } from '../../home/project-names.ts';
import { findProjectRecord } from '../../home/project-record.ts';
import { readCache } from '../../home/read-file.ts';
import { findLowestValue, readSettings, type Settings } from '../../home/settings.ts';
import { ensureSetupTime } from '../../home/setup-time.ts';
import { writeAtomic } from '../../home/write-file.ts';
import { readStartTime } from '../../transcripts/start-time.ts';
import { getCandidatesDirectory } from '../review/candidate-store.ts';
import type { Candidate } from '../review/candidates.ts';
import type { CandidateMerger } from './merge-candidates.ts';
import { type Progress, scanTranscript } from './scan-transcript.ts';

export interface ScanOptions extends WorkspaceOptions {
  /** Transcripts, or directories of them. Defaults to the logs of Claude Code, Codex and Gemini CLI. */
  paths?: string[];
  /** A background scan, which skips projects in the mode `explicit` and conversations that predate `setup`. */
  unattended?: boolean;
}

export interface ScanReport {
  mode: Settings['capture'];
  /** The number of transcripts with new content, and the bytes read from them. */
  transcripts: number;
  bytes: number;
  /** The number of new candidates, and of all pending candidates. */
  found: number;
  candidates: number;
  /** Ids of the lessons that `auto` accepted. */
  accepted: string[];
  unreadable: { file: string; message: string }[];
}

const LEDGER_FORMAT = '1';

/** Adds the results to `report`, and returns true if a lesson was written. The caller must hold the candidates' mutex. */
export async function scanFiles(files: string[], options: ScanOptions, report: ScanReport): Promise<boolean> {
  const workspace = resolveWorkspace(options);
  const { user } = workspace;
  const ledgerFile = join(getCandidatesDirectory(user), 'scanned.json');
  const ledger = readCache<{ format: string; files: Record<string, Progress> }>(ledgerFile, LEDGER_FORMAT)?.files ?? {};
  const autoAccept = new Map<Candidate, boolean>();
  const setupTime = options.unattended && !options.paths?.length ? ensureSetupTime(user) : undefined;
  // Most scans find nothing, so the code that redacts and saves is loaded on the first occurrence.
  let merger: CandidateMerger | undefined;
  for (const file of files) {
    try {
      if (setupTime !== undefined && predatesSetup(file, setupTime, ledger[file])) continue;
      const scanned = scanTranscript(file, ledger[file]);
      if (!scanned) continue;
      const { occurrences, progress, bytes } = scanned;
      report.transcripts++;
      report.bytes += bytes;
      const { conversation = file, cwd } = progress.bookmark;
      // The mode of the conversation's project applies, not that of the scan's working directory.
      const { project, mode } = occurrences.length > 0 ? resolveOrigin(cwd, user) : { mode: report.mode };
      if (mode === 'explicit' && options.unattended) continue;
      for (const occurrence of mode === 'off' ? [] : occurrences) {
        merger ??= new (await import('./merge-candidates.ts')).CandidateMerger(user);
        const candidate = await merger.add(occurrence, conversation, project);
        if (candidate)
          autoAccept.set(candidate, mode === 'auto' && project !== undefined && autoAccept.get(candidate) !== false);
      }
      ledger[file] = progress;
    } catch (error) {
      report.unreadable.push({ file, message: toFailure(error).message });
    }
  }
  if (report.transcripts === 0) return false;
  merger?.save();
  const existingFiles = Object.fromEntries(Object.entries(ledger).filter(([file]) => existsSync(file)));
  writeAtomic(ledgerFile, JSON.stringify({ format: LEDGER_FORMAT, files: existingFiles }), { fsync: false });
  if (!merger) return false;

  report.found = merger.createdCount;
  const { incrementOccurrences, saveCandidate } = await import('../review/accept.ts');
  if (merger.recurrences.size > 0) await incrementOccurrences(workspace, merger.recurrences);
  for (const [candidate, isAutomatic] of autoAccept) {
    if (!isAutomatic || candidate.tier !== 1 || !candidate.lesson.trigger) continue;
    try {
      report.accepted.push((await saveCandidate(candidate, true, options)).id);
    } catch (error) {
      if (!hasCode(error, 'bad-lesson')) throw error;
    }
  }
  return merger.recurrences.size + report.accepted.length > 0;
}

/** A transcript with `progress` is read from its bookmark, so only its modification time matters. */
function predatesSetup(file: string, setupTime: number, progress: Progress | undefined): boolean {
  return statSync(file).mtimeMs < setupTime || (!progress && readStartTime(file) < setupTime);
}

/** Returns the project and the mode of a conversation that ran in `cwd`, which may have been deleted since. */
function resolveOrigin(cwd: string | undefined, user: Home): { project?: string; mode: Settings['capture'] } {
  const openWorkspace = (directory: string): Workspace => resolveWorkspace({ cwd: directory, userFolder: user.root });
  if (cwd === undefined || !isAbsolute(cwd))
    return { project: win32.basename(cwd ?? '') || undefined, mode: readSettings(openWorkspace(user.root)).capture };
  const workspace = openWorkspace(cwd);
  const { capture } = readSettings(workspace);
  if (existsSync(cwd)) return { project: getProjectName(workspace) || undefined, mode: capture };
  const record = findProjectRecord(user, cwd);
  const configs = [
    { capture: record?.capture },
    readSettings(record?.mainRoot ? openWorkspace(record.mainRoot) : workspace),
  ];
  const project = record?.name ?? getProjectName(workspace);
  return { project: project || undefined, mode: findLowestValue([{ capture }, ...configs], 'capture') ?? capture };
}
