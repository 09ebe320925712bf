// In-process queries on a test user's home, which cost less than a `lessons` child process.
import { match } from '../../src/api/index.ts';

export const getOptions = ({ home }, overrides = {}) => ({ cwd: home, userFolder: home, ...overrides });

export const findMatches = async (user, query) => (await match(getOptions(user, query))).matches;
