// The command line: every command, and how a failure is shown.
import { loadEnvFile } from '@hookline/runtime';
import { Command } from 'commander';
import { addApplyCommand } from './commands/apply.ts';
import { addAuditCommand } from './commands/audit.ts';
import { addCancelCommands } from './commands/cancel.ts';
import { addDeliveriesCommand } from './commands/deliveries.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addExportCommand } from './commands/export.ts';
import { addFreezeCommands } from './commands/freeze.ts';
import { addImportCommand } from './commands/import.ts';
import { addListenCommand } from './commands/listen.ts';
import { addMissingCommand } from './commands/missing.ts';
import { addOperatorKeysCommand } from './commands/operator-keys.ts';
import { addPortalCommand } from './commands/portal.ts';
import { addPublishCommand } from './commands/publish.ts';
import { addRecoverCommand } from './commands/recover.ts';
import { addRelayCommand } from './commands/relay.ts';
import { addSendCommand } from './commands/send.ts';
import { addServiceCommands } from './commands/services.ts';
import { addTroubledCommand } from './commands/troubled.ts';
import { addUsageCommand } from './commands/usage.ts';
import { addVerifyCommand } from './commands/verify.ts';
import { describeFailure } from './failure.ts';
import { version } from './package-files.ts';
import { exitOncePrinted } from './terminal/print.ts';

const program = new Command('hookline')
  .description('Sends webhooks: signed, retried and logged.')
  .version(version)
  .showHelpAfterError('(add --help for usage)');
addServiceCommands(program);

program.commandsGroup('Use Hookline (a local `hookline start`, or --url and --key):');
addListenCommand(program);
addPublishCommand(program);
addRelayCommand(program);
addImportCommand(program);
addApplyCommand(program);
addDeliveriesCommand(program);
addMissingCommand(program);
addRecoverCommand(program);
addSendCommand(program);
addUsageCommand(program);
addExportCommand(program);
addPortalCommand(program);

program.commandsGroup('Work as a team:');
addOperatorKeysCommand(program);
addAuditCommand(program);

program.commandsGroup('In an incident:');
addFreezeCommands(program);
addCancelCommands(program);

program.commandsGroup('Find a fault:');
addTroubledCommand(program);
addVerifyCommand(program);
addDoctorCommand(program);

try {
  loadEnvFile();
  await program.parseAsync();
} catch (error) {
  console.error(describeFailure(error));
  exitOncePrinted(1);
}
