export { findDelivery, listAttemptDetails, type AttemptDetailRow, type DeliveryRow } from './deliveries.ts';
export { outcomesOf } from './event-outcomes.ts';
export { listDeliveries, listEventDeliveries } from './lists.ts';
export { EXPORT_POSITIONS, exportDeliveries, exportEvents, type ExportRequest } from './export.ts';
