#pragma once

#include "io/s3/service.h"

namespace lakesift::s3 {

// As RemoteStore's. A large file goes in parts, which are discarded if anything fails.
void Upload(const std::shared_ptr<Service>& service, const Location& target,
            const std::string& local_path, const std::function<void()>& check);
void Remove(const std::shared_ptr<Service>& service, const Location& target);

}  // namespace lakesift::s3
