export { countMissing, keepMissing, listMissing } from './missing.ts';
export { previewRecovery } from './preview.ts';
export { countOutcomes, findRecovery, listRecoveries, type RecoveryRow } from './progress.ts';
export { reconcile } from './reconcile.ts';
export { runRecoveries, startRecovery, stopRecovery } from './recover.ts';
export { redeliver, sendTestEvent } from './redeliver.ts';
