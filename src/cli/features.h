/* What a build may lack, because it was not there when ranktrace was built. */
#pragma once

struct missing_feature {
    const char *name;
    const char *remedy;
};

/* It ends with one that has no name. */
extern const struct missing_feature missing_features[];
