export default {
  testMatch: ['<rootDir>/{test,packages/*/test,apps/*/test}/**/*.test.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
  extensionsToTreatAsEsm: ['.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist/', '<rootDir>/.hookline/'],
  globalSetup: '<rootDir>/test/support/start-servers.ts',
  globalTeardown: '<rootDir>/test/support/stop-servers.ts',
  setupFilesAfterEnv: ['<rootDir>/test/support/after-each-file.ts'],
  testTimeout: 120_000,
  // Most tests wait on servers rather than compute, so there are more workers than a small machine has cores.
  maxWorkers: 3,
  // On a busy machine, a worker with nothing left to do can take more than Jest's 500 ms to exit.
  workerGracefulExitTimeout: 4000,
};
