add_executable(voice_activity voice_activity.cpp)
target_link_libraries(voice_activity PRIVATE inlay::inlay)
