/* What programs pass to SCOREP_User_RegionInit. Nothing is kept in them. */
#ifndef RANKTRACE_SCOREP_USER_VARIABLES_H
#define RANKTRACE_SCOREP_USER_VARIABLES_H

#include "SCOREP_User_Types.h"

static __attribute__((unused)) const char *SCOREP_User_LastFileName;
static __attribute__((unused)) SCOREP_SourceFileHandle SCOREP_User_LastFileHandle;

#endif
