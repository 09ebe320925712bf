import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '../../support/files.ts';

/** A self-signed certificate for 127.0.0.1, as text and as files. */
export function createCertificate() {
  const dir = createTempDirectory();
  const [keyFile, certFile] = ['key.pem', 'cert.pem'].map((name) => join(dir, name));
  const request = 'req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=lessons-test';
  const args = [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', keyFile, '-out', certFile];
  execFileSync('openssl', args, { stdio: 'pipe' });
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}
